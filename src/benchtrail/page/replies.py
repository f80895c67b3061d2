"""What the page shows of one reply: its text, its episode, and what a judge said of it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from benchtrail.benchmarks.reading import visible
from benchtrail.benchmarks.reading.thinking import after_thinking
from benchtrail.inference.conversation import CALL_END, OwnPrompts
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.replies import Completion, Judged, Response, ToolResult
from benchtrail.provenance import dag
from benchtrail.records import Record
from benchtrail.report.cell import Cell
from benchtrail.report.scored import Scored
from benchtrail.validity import controls

PageOf = Callable[[int], Record]  # the image of a document's page


def shown(
    scored: Scored,
    line: Response,
    judged: Judged | None,
    prompt: RenderedPrompt,
    own: OwnPrompts,
    page_of: PageOf,
) -> Record:
    reply, (*system, user) = line.reply, own.opening(prompt)
    text, asked = reply.response[: line.scored_length], _requests(line)
    start, end = after_thinking(text)
    found = given(
        response=text,
        cut=reply.response[len(text) :],
        spoken=(start, end) != (0, len(text)) and [start, end],
        span=scored.span,
        extracted=scored.extracted,
        rule=scored.rule,
        parts=scored.parts,
        reasoning=reply.reasoning,
        served_model=reply.served_model,
        requests=len(asked),
        usage=dict(sum((Counter(each.usage) for each in asked), Counter[str]())),
        latency=round(sum(each.latency or 0 for each in asked), 3),
        error=line.error,
        ended=line.ended,
        image_rules=line.image_rules,
        system=system and system[0].text,
        prompt=own.template and user.text,
        turns=list(_episode(line, prompt, page_of)),
    )
    if judged:
        said: Record = {"verdict": judged.verdict, "similarity": judged.similarity}
        said["judge"] = judged.judges_reply
        said["extractor"] = judged.extraction and judged.extraction.reply
        found |= {name: value for name, value in said.items() if value is not None}
    return found


def of_controls(cell: Cell) -> dict[tuple[str, str, int], list[Record]]:
    """The controls' replies, by the task, sample and repeat that they are about."""
    found = defaultdict(list)
    for name, control in cell.controls.items():
        for scored, line in zip(control.scored(), control.lines(dag.INFER, Response), strict=True):
            own, text = str(scored.sample_id), line.reply.response
            sample_id = controls.unrotated(own)[0] if name == controls.ROTATE else own
            said = {"response": text, "extracted": scored.extracted or visible(text)}
            found[scored.task, sample_id, scored.repeat].append(
                said | {"control": name, "score": scored.score}
            )
    return found


def given(**values: object) -> Record:
    return {name: value for name, value in values.items() if value}


def _requests(line: Response) -> list[Completion]:
    return [turn.answer for turn in line.answers() if isinstance(turn.answer, Completion)]


def _episode(line: Response, prompt: RenderedPrompt, page_of: PageOf) -> Iterator[Record]:
    """A crop is given as a box on the original image, so it needs no file of its own."""
    boxes, turns = {"original_image": [0.0, 0.0, 1.0, 1.0]}, line.turns or []
    for turn in turns:
        if isinstance(said := turn.answer, Completion):
            head, end, cut = said.response.partition(CALL_END)
            text = said.response if said.tool_calls else head + end
            yield given(
                response=text, cut=not said.tool_calls and cut.strip(), reasoning=said.reasoning
            )
        elif isinstance(said, ToolResult):
            step = {"tool": said.tool, "arguments": said.arguments, "text": said.output["text"]}
            if zoomed := said.output.get("zoomed"):
                outer = boxes[zoomed["image"]]
                step["box"] = boxes[f"observation_{len(boxes)}"] = [
                    outer[side % 2] + share * (outer[side % 2 + 2] - outer[side % 2])
                    for side, share in enumerate(zoomed["box"])
                ]
            if "pages" in said.output:
                step["pages"] = [{"page": n, **page_of(n)} for n in said.output["pages"]]
            yield step
    if turns and isinstance(turns[-1].answer, Completion):  # its call was not carried out
        yield {"notice": (prompt.tools or {}).get("notice", "")}
