"""The workloads as tasks for Inspect, which runs this in its own environment."""

import base64
import os
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText
from inspect_ai.scorer import match
from inspect_ai.solver import generate


def _inline(image: bytes) -> str:
    kind = "png" if image.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


@task
def workload() -> Task:
    folder = Path(os.environ["WORKLOAD"])
    if (folder / "images").exists():
        questions = [[str(path)] for path in (folder / "images").iterdir()]
    else:
        import pyarrow.parquet

        rows = pyarrow.parquet.read_table(next(folder.glob("data/*.parquet"))).to_pylist()
        questions = [[_inline(i["bytes"]) for i in row["question_images_decoded"]] for row in rows]
    text = ContentText(text="What is shown?")
    samples = [
        Sample(
            [ChatMessageUser(content=[*(ContentImage(image=i) for i in images), text])], target="A"
        )
        for images in questions
    ]
    return Task(dataset=samples, solver=generate(), scorer=match())
