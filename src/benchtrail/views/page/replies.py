"""What the page shows of one reply: its text, its episode, and what a judge said of it."""

from collections import Counter
from collections.abc import Callable, Iterator

from benchtrail.benchmarks.reading.thinking import after_thinking
from benchtrail.core.records import Record
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.replies import Completion, Response, ToolResult
from benchtrail.inference.solvers.tool_loop import CALL_END
from benchtrail.provenance import dag
from benchtrail.results.cell import Derived
from benchtrail.results.rows import Row, Texts
from benchtrail.results.trail import Trail

PageOf = Callable[[int], Record]  # the image of a document's page


def shown(trail: Trail, row: Row, texts: Texts, page_of: PageOf) -> Record:
    _, _, prompt, line, judged = texts
    scored, reply, own = row.scored, line.reply, trail.settings(dag.INFER).own_prompts
    *system, user = own.opening(prompt)
    text, asked = reply.response[: line.scored_length], _requests(line)
    return given(
        **_said(text),
        cut=reply.response[len(text) :],
        span=scored.span,
        readings=list(row.readings()),
        rule=scored.rule,
        parts=scored.parts,
        reasoning=reply.reasoning,
        served_model=reply.served_model,
        requests=len(asked),
        usage=_usage(asked),
        latency=round(sum(each.latency or 0 for each in asked), 3),
        error=line.error,
        ended=line.ended,
        image_rules=line.image_rules,
        imported=trail.is_imported,
        system=not trail.is_imported and system and system[0].text,
        prompt=own.template and user.text,
        turns=list(_episode(line, prompt, page_of)),
        judge=judged and judged.judges_reply,
        extractor=judged and judged.extraction and judged.extraction.reply,
    )


def of_controls(derived: list[Derived]) -> list[Record]:
    """The replies to other forms of the question that a row's derived metrics rest on."""
    found: dict[Row, Record] = {}
    for derivation, _, observation in derived:
        for row in observation.rows:
            if row.control and (texts := row.texts):
                said = given(**_said(texts.response.reply.response)) | {"score": row.scored.score}
                found[row] = said | {"way": row.control.way, "source": derivation.name}
    return list(found.values())


def given(**values: object) -> Record:
    return {name: value for name, value in values.items() if value}


def _said(text: str) -> Record:
    """With the ends of what is not its thinking."""
    ends = after_thinking(text)
    return {"response": text, "spoken": ends != (0, len(text)) and ends}


def _requests(line: Response) -> list[Completion]:
    return [turn.answer for turn in line.answers() if isinstance(turn.answer, Completion)]


def _usage(asked: list[Completion]) -> Record:
    total = Counter[str]()
    for each in asked:
        total.update(each.usage)
    return dict(total)


def _episode(line: Response, prompt: RenderedPrompt, page_of: PageOf) -> Iterator[Record]:
    """A crop is given as a box on the original image, so it needs no file of its own."""
    boxes, turns = {"original_image": [0.0, 0.0, 1.0, 1.0]}, line.turns or []
    for turn in turns:
        said = turn.answer
        if isinstance(said, Completion):
            head, end, cut = said.response.partition(CALL_END)
            text = said.response if said.tool_calls else head + end
            cut = "" if said.tool_calls else cut.strip()
            yield given(**_said(text), cut=cut, reasoning=said.reasoning)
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
