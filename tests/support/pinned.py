"""The config and the scripted endpoint behind the stored workspaces and the golden keys.

It has every kind of request: each benchmark, both kinds of tool turn, judges, an embedder,
converted images, a model's own prompts, repeats and an accepted failure.
"""

import hashlib
import json

from support import read_lines
from support.agent import agent
from support.endpoint import completion, error
from support.workspace import picture


def answer(seen):
    if seen.path.endswith("/embeddings"):
        return {"data": [{"embedding": [1, 0]}, {"embedding": [0.8, 0.6]}], "model": "e-1"}
    if seen.body["model"] == "judge":
        if seen.body["max_tokens"] > 16:
            return "VERDICT: yes"
        return "1" if seen.body["temperature"] > 0.1 else "?"  # MMTR's second attempt is warmer
    if "<start_of_" in seen.text:
        return agent(seen) if "tool" in json.dumps(seen.body) else "<answer>1</answer>"
    if seen.body["model"] == "tuned" and "Q2?" in seen.text:
        return error(400, "prompt is too long")
    said = f"Voilà.\nAnswer: {len(seen.text) % 3}"
    return completion(said, message={"reasoning": "Hm."}, system_fingerprint="fp", provider="P")


def configure(ws, endpoint):
    def entry(name, **more):
        return endpoint.model(name, deployment="lab", prices={"input": 1, "output": 2}, **more)

    quiz = ws.quiz(3, slices=["id"])["quiz"]
    ws.write("quiz/1.png", picture(1, (40, 20), "bmp"))
    ws.write_lines("theirs.jsonl", [{"sample_id": f"q{n}", "response": n} for n in range(3)])
    arm = {"type": "armbench", "source": "sample", "limit": 1}
    own = {"system": "Be brief.", "prompt": "Say: {question}", "params": {"seed": 1.0}}
    return ws.configure(
        benchmarks={
            "nmr": {"source": "sample", "limit": 1},
            "zerobench": {"source": "sample", "limit": 1, "repeats": 2, "judge": "judge"},
            "mmtr": {"source": "sample", "limit": 3, "judge": "judge", "embedder": "embedder"},
            "armbench": arm | {"tools": True},
            "native": arm | {"tools": "native"},
            "plain": arm,
            "quiz": quiz,
            "judged": quiz | {"scorer": "judge", "judge": "judge"},
        },
        models={
            "m": entry("m", label="Modèle", think=True),
            "tuned": entry(
                "tuned",
                revision="r2",
                benchmarks=["quiz"],
                params={"max_tokens": 64},
                token_limit_name="max_completion_tokens",
                overrides={"quiz": own},
                image_limits={"max_side": 16},
                on_failure="count_wrong",
                shards=2,
            ),
            "theirs": {"predictions": {"quiz/test": "theirs.jsonl"}},
        },
        judges={name: entry(name) for name in ("judge", "embedder")},
    )


def keys(ws):
    """Every key in each file of responses and judgements, tool turns included."""
    return {
        str(path.relative_to(ws / "results")): [
            turn["key"]
            for line in read_lines(path)
            for turn in (*line.get("turns", ()), line)
            if "key" in turn
        ]
        for kind in ("responses", "judgements")
        for path in sorted((ws / "results" / kind).glob("*/*.jsonl"))
    }


def bodies(requests):
    """A digest of each distinct body. An image counts by its type, as Pillow makes some."""

    def without_pixels(part):
        return part | {"url": part["url"].split(",")[0]} if "url" in part else part

    plain = (json.loads(json.dumps(seen.body), object_hook=without_pixels) for seen in requests)
    texts = (json.dumps(body, sort_keys=True).encode() for body in plain)
    return sorted({hashlib.sha256(text).hexdigest()[:16] for text in texts})
