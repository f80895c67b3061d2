"""evalscope's file under reviews/, which has its verdicts, or under predictions/, which tells
which replies were cut off."""

from benchtrail.data.rows import Row
from benchtrail.harnesses import base
from benchtrail.harnesses.base import Harness, Imported
from benchtrail.inference.replies import Completion


def _prediction(row: Row) -> Imported:
    output, found = row.get("model_output"), _about(row, Completion(""))
    if output.get("error") or not output["choices"]:
        found.error = base.failure(output.get("error") or "")
    else:
        found.reply = base.completion(output["choices"][0])
    return found


def _review(row: Row) -> Imported:
    about = row.get("sample_score")
    score = about["score"]
    found = _about(row, Completion(score["prediction"] or ""))
    if (group := base.whole_number(about.get("group_id"))) is not None:
        found.row, found.repeat = group, int(about.get("generation_index") or 0)
    values = score.get("value") or {}
    main = values.get(score.get("main_score_name"), next(iter(values.values()), None))
    found.verdict = base.verdict(main)
    return found


def _about(row: Row, reply: Completion) -> Imported:
    question, references = row.get("messages") or row.get("input"), base.texts(row.get("target"))
    return Imported(
        row.place, reply, None, int(row.text("index")), base.asked(question), references
    )


PREDICTIONS = Harness("evalscope", ("index", "model_output"), _prediction)
REVIEWS = Harness("evalscope", ("index", "sample_score"), _review)
