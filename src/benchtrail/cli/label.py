"""benchtrail label"""

from argparse import Namespace

from benchtrail.benchmarks.reading import visible
from benchtrail.cli import output, results
from benchtrail.errors import BenchtrailError, counted
from benchtrail.inference.replies import Judged, Response
from benchtrail.provenance import dag
from benchtrail.report.cell import Cell
from benchtrail.report.cells import check_name, find
from benchtrail.report.scored import Scored
from benchtrail.validity import controls, labels, sheets
from benchtrail.validity.labels import ReplyId

HEADER = "model task sample_id repeat question reference response right images draw"


def main(given: Namespace) -> int:
    cell = find(
        results.whole(results.cells_at(given.workspace, None)), given.benchmark, given.model
    )
    replies = _judged_replies(cell)
    if given.task:
        check_name("task", given.task, {reply.task for reply in replies})
    order = labels.in_order_of_draw(r for r in replies if given.task in (None, r.task))
    scores = cell.lines(dag.SCORE, Scored)
    graded = {(s.task, s.sample_id, s.repeat) for s in scores if s.label is not None}
    drawn = [(reply, number) for reply, number in order if reply not in graded][: given.n]
    if not drawn:
        raise BenchtrailError("No reply is left to grade. Give -n a number, or another model.")
    samples, rows = cell.samples(), []
    for reply, number in drawn:
        sample, response = samples[reply[:2]], replies[reply]
        texts = sample.fields.get("question", ""), sample.answer, visible(response.reply.response)
        draw = labels.draw(number, labels.digest(sample, response))
        rows.append([cell.model, *reply, *texts, "", "\n".join(cell.image_paths(sample)), draw])
    sheets.write(given.output, HEADER.split(), rows)
    output.say(
        f"Wrote {counted(len(rows), 'reply', 'replies')} to {given.output}, drawn at random.",
        "Write yes or no under `right`, from the top and without skipping a row. Then name the "
        f"file under `labels` of {cell.benchmark}, and run the workflow.",
    )
    return 0


def _judged_replies(cell: Cell) -> dict[ReplyId, Response]:
    if (base := controls.base(cell.benchmark)) != cell.benchmark:
        raise BenchtrailError(f"A control takes no labels. Draw from {base}.")
    if dag.JUDGE not in cell.steps or not cell.settings(dag.JUDGE).judge:
        raise BenchtrailError(f"Labels test a judge, and {cell.benchmark} has none. Set `judge`.")
    pairs = zip(cell.lines(dag.INFER, Response), cell.lines(dag.JUDGE, Judged), strict=True)
    return {
        ReplyId(line.task, line.sample_id, line.repeat): line
        for line, judged in pairs
        if labels.verdict(cell.kind, judged) is not None
    }
