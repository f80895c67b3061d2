"""lmms-eval's samples file. Its `doc_hash` may be the same on every row, so it is not used."""

from typing import Any

from benchtrail.data.rows import Numeral, Row
from benchtrail.harnesses import base
from benchtrail.harnesses.base import Harness, Imported
from benchtrail.inference.replies import Completion

NO_METRICS = {"doc_id", "doc", "input", "target", "filtered_resps", "resps", "token_counts"}
NO_METRICS |= {"input_media", "arguments", "doc_hash", "prompt_hash", "target_hash", "metrics"}
SCORES = ("score", "correct", "is_correct", "true_false", "accuracy", "acc", "hit")


def _read(row: Row) -> Imported:
    raw = row.get("resps") or row.get("filtered_resps")
    while isinstance(raw, list):
        raw = raw[0] if raw else None
    metrics = [value for name, value in row.values.items() if name not in NO_METRICS]
    verdicts = (verdict for verdict in map(_verdict, metrics) if verdict is not None)
    return Imported(
        row.place,
        Completion(str(raw or "")),
        row=int(row.text("doc_id")),
        question=row.text("input", ""),
        references=base.texts(row.get("target")),
        error="no reply" if raw is None else None,
        verdict=next(verdicts, None),
    )


def _verdict(metric: Any) -> float | None:
    if isinstance(metric, dict):
        return next((base.verdict(metric[name]) for name in SCORES if name in metric), None)
    return base.verdict(metric) if isinstance(metric, bool | Numeral) else None


HARNESS = Harness("lmms-eval", ("doc_id", "filtered_resps"), _read)
