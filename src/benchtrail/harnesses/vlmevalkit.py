"""VLMEvalKit's predictions, or its `_result` file, which adds the verdicts."""

from benchtrail.data.rows import Row
from benchtrail.harnesses import base
from benchtrail.harnesses.base import Harness, Imported
from benchtrail.inference.replies import Completion

FAILED = "Failed to obtain answer"
FULL_CELL = 32_767  # a workbook cuts a longer text off


def _read(row: Row) -> Imported:
    index, text = row.text("index").strip().removesuffix(".0"), row.text("prediction", "")
    found = Imported(
        row.place,
        Completion(text, row.text("thinking", ""), "length" if len(text) == FULL_CELL else None),
        sample_id=index,
        row=base.whole_number(index),
        question=row.text("question", ""),
        references=base.texts(row.get("answer")),
        verdict=base.verdict(row.get("hit")),
    )
    if FAILED in text:
        found.reply, found.error = Completion(""), base.failure(text)
    return found


HARNESS = Harness("VLMEvalKit", ("index", "prediction"), _read)
