"""The workloads as tasks for Inspect, which runs this in its own environment."""

import base64
import os
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.agent import agent, agent_bridge
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, messages_to_openai
from inspect_ai.scorer import match
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import python
from openai import AsyncOpenAI


def _inline(image: bytes) -> str:
    kind = "png" if image.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


@agent
def two_calls():
    client = AsyncOpenAI(api_key="x")

    async def execute(state):
        async with agent_bridge(state) as bridge:
            messages = await messages_to_openai(state.messages)
            first = await client.chat.completions.create(model="inspect", messages=messages)
            said = {"role": "assistant", "content": first.choices[0].message.content}
            again = [*messages, said, {"role": "user", "content": "Are you sure?"}]
            await client.chat.completions.create(model="inspect", messages=again)
            return bridge.state

    return execute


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
    if os.environ.get("SOLVER") == "python":  # `local` isolates nothing, but needs no Docker
        return Task(samples, solver=[use_tools(python()), generate()], sandbox="local")
    solver = two_calls() if os.environ.get("SOLVER") == "agent" else generate()
    return Task(dataset=samples, solver=solver, scorer=match())
