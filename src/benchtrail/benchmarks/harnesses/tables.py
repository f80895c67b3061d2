"""The harnesses that save a table with one row for each reply."""

from string import ascii_lowercase
from typing import Any

from benchtrail.benchmarks.harnesses import base, extras
from benchtrail.benchmarks.harnesses.base import Harness, Imported
from benchtrail.data.rows import Numeral, Row
from benchtrail.inference.failures import Failure
from benchtrail.inference.protocols import reader_at
from benchtrail.inference.replies import Completion

VLMEVALKIT_FAILED = "Failed to obtain answer"
LMMS_FAILED = "[LMMS_EVAL_REQUEST_FAILED"
FULL_CELL = 32_767  # a workbook cuts a longer text off
# The columns of lmms-eval that hold no metric.
NO_METRICS = {"doc_id", "doc", "input", "target", "filtered_resps", "resps", "token_counts"}
NO_METRICS |= {"input_media", "arguments", "doc_hash", "prompt_hash", "target_hash", "metrics"}
LMMS_SCORES = ("score", "correct", "is_correct", "true_false", "accuracy", "acc", "hit", "scores")


def _vlmevalkit(row: Row) -> Imported:
    """VLMEvalKit's predictions, or its `_result` file, which adds the verdicts."""
    index = row.text("index").strip().removesuffix(".0")
    text = row.text("prediction", "")
    found = Imported(
        row.place,
        Completion(text, row.text("thinking", ""), "length" if len(text) == FULL_CELL else None),
        sample_id=index,
        row=base.whole_number(index),
        question=row.text("question", ""),
        references=base.texts(row.get("answer")),
        options=_options(row),
        release_id=base.release_id(row.values),
        split=row.text("split", ""),
        verdict=base.verdict(row.get("hit")),
    )
    if VLMEVALKIT_FAILED in text:
        found.reply = Completion("")
        found.error = base.failure(text)
    return found


def _options(row: Row) -> list[str]:
    """They only help to match the row, so a cell that a workbook took for a formula is no fault."""
    cells = map(row.values.get, ascii_lowercase)
    return base.texts([cell for cell in cells if isinstance(cell, str | int | float)])


def _lmms_eval(row: Row) -> Imported:
    """lmms-eval's samples file. Its `doc_hash` may be the same on every row, so it is not used."""
    raw = _first(row.get("resps") or row.get("filtered_resps"))
    metrics = [value for name, value in row.values.items() if name not in NO_METRICS]
    verdicts = (verdict for verdict in map(_lmms_verdict, metrics) if verdict is not None)
    found = Imported(
        row.place,
        Completion(str(raw or ""), usage=extras.usage(_first(row.get("token_counts")))),
        row=int(row.text("doc_id")),
        question=row.text("input", ""),
        references=base.texts(row.get("target")),
        release_id=next(filter(None, map(base.release_id, [row.get("doc"), *metrics])), ""),
        verdict=next(verdicts, None),
    )
    if raw is None or str(raw).startswith(LMMS_FAILED):
        found.reply = Completion("")
        found.error = base.failure(raw or "")
    return found


def _lmms_verdict(metric: Any) -> float | None:
    if isinstance(metric, dict):
        return base.verdict(_first([metric[name] for name in LMMS_SCORES if name in metric]))
    return base.verdict(metric) if isinstance(metric, bool | Numeral) else None


def _first(value: Any) -> Any:
    """lmms-eval has a list, with an item for each reply, around much that it saves."""
    while isinstance(value, list):
        value = value[0] if value else None
    return value


def _evalscope_prediction(row: Row) -> Imported:
    """evalscope's file under predictions/, which tells which replies were cut off."""
    output = row.get("model_output")
    found = _evalscope_sample(row, Completion(""))
    if output.get("error") or not output["choices"]:
        found.error = base.failure(output.get("error") or "")
    else:
        found.reply = base.completion(output["choices"][0])
        found.reply.usage = extras.usage(output.get("usage"))
    found.release_id = base.release_id(row.get("metadata"))
    return found


def _evalscope_review(row: Row) -> Imported:
    """evalscope's file under reviews/, which has its verdicts."""
    about = row.get("sample_score")
    score = about["score"]
    found = _evalscope_sample(row, Completion(score["prediction"] or ""))
    found.release_id = base.release_id(about.get("sample_metadata"))
    if (group := base.whole_number(about.get("group_id"))) is not None:
        found.row = group
        found.repeat = int(about.get("generation_index") or 0)
    values = score.get("value") or {}
    main = values.get(score.get("main_score_name"), next(iter(values.values()), None))
    found.verdict = base.verdict(main)
    return found


def _evalscope_sample(row: Row, reply: Completion) -> Imported:
    question = row.get("messages") or row.get("input")
    references = base.texts(row.get("target"))
    return Imported(
        row.place, reply, None, int(row.text("index")), base.asked(question), references
    )


def _openai_batch(row: Row) -> Imported:
    """The output of an OpenAI batch, whose `custom_id` is the sample's id."""
    found = Imported(row.place, Completion(""), row.text("custom_id"))
    response = row.get("response")
    body = (response or {}).get("body") or {}
    if (error := row.get("error") or body.get("error")) or str(response["status_code"]) != "200":
        words = error.get("message") if isinstance(error, dict) else error
        found.error = base.failure(words or f"status {response['status_code']}")
        return found
    try:
        api = reader_at("/responses" if "output" in body else "/chat/completions")
        reply = Completion.of(api.read(body | {"usage": None}).record())
    except Failure as failure:
        found.error = base.failure(failure)
    else:
        found.reply = Completion(
            reply.response, reply.reasoning, "length" if reply.truncated else None
        )
        found.reply.usage = extras.usage(body.get("usage"))
    return found


VLMEVALKIT = Harness("VLMEvalKit", ("index", "prediction"), _vlmevalkit)
HARNESSES = (
    VLMEVALKIT,
    Harness("lmms-eval", ("doc_id", "filtered_resps"), _lmms_eval),
    Harness("evalscope", ("index", "sample_score"), _evalscope_review),
    Harness("evalscope", ("index", "model_output"), _evalscope_prediction),
    Harness("an OpenAI batch", ("custom_id", "response"), _openai_batch),
)
