"""Remembers which questions a predictions file answered, since nothing in such a file says."""

import json
from collections.abc import Iterable
from pathlib import Path

from benchtrail import records, templates
from benchtrail.images import refs
from benchtrail.inference.messages import RenderedPrompt, images_in
from benchtrail.records import Record


def digests(prompts: Iterable[RenderedPrompt], texts: Iterable[str]) -> dict[str, str]:
    """Of what the data puts into each prompt. Our wording around it plays no part."""
    used = set().union(*map(templates.fields_in, texts)) - {"tools"}
    return {
        str(prompt.sample_id): records.digest(
            [
                {name: value for name, value in prompt.fields.items() if name in used and value},
                [o["sha256"] for i in images_in(prompt.messages) for o in refs.originals(i)],
            ]
        )[:8]
        for prompt in prompts
    }


def first_seen(memory: Path, predictions: str | None, now: dict[str, str]) -> Record:
    """Each question as it stood when it first met the predictions with this hash."""
    try:
        earlier = json.loads(memory.read_bytes())
        known = earlier["questions"] if earlier["predictions"] == predictions else {}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        known = {}
    questions = dict(sorted((now | known).items()))
    return {"format": records.FORMAT, "predictions": predictions, "questions": questions}
