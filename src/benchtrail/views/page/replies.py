"""What the page shows of one reply: what was sent, its text, its turns, and what a judge said."""

from collections.abc import Callable
from contextlib import suppress

from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.data.images.refs import Ref
from benchtrail.inference.messages import Message
from benchtrail.inference.replies import Completion
from benchtrail.provenance import dag
from benchtrail.results import trace
from benchtrail.results.cell import Derived
from benchtrail.results.rows import Row, Texts
from benchtrail.results.trail import Trail
from benchtrail.views.page.episodes import Episodes, given, said


class Replies:
    """Of one cell."""

    def __init__(self, trail: Trail, image: Callable[[Ref], Record]) -> None:
        self._trail, self._settings = trail, trail.settings(dag.INFER)
        tools = self._settings.tools
        self._episodes = Episodes(image, tools.notice if tools else "")
        self._systems: dict[str, str] = {}  # as sent with tools, by the text without them

    def shots(self) -> list[Record]:
        """The worked examples that go before every sample."""
        shots = () if self._trail.withholds else self._settings.shots
        return [self._episodes.message(each) for shot in shots for each in shot.messages()]

    def shown(self, row: Row, texts: Texts, usual_prompt: str) -> Record:
        line, judged, effort = texts.response, texts.judged, texts.effort
        opening = self._settings.own_prompts.opening(texts.prompt)
        requests = sum(isinstance(turn.answer, Completion) for turn in line.turns or ())
        seconds = effort.seconds or line.reply.latency
        return given(
            **said(line.reply, line.scored_length),
            span=row.scored.span,
            readings=list(row.readings()),
            rule=row.scored.rule,
            parts=row.scored.parts,
            served_model=line.reply.served_model,
            requests=requests and requests + (not line.run),
            tokens=any(effort[:2]) and effort[:2],
            latency=seconds and round(seconds, 3),
            error=line.error,
            ended=line.ended,
            image_rules=line.image_rules,
            imported=self._trail.is_imported,
            agent=bool(line.run),
            system=not self._trail.is_imported and self._system(opening[0], texts),
            shots=len(self._settings.shots),
            prompt=opening[-1].text != usual_prompt and opening[-1].text,
            turns=line.turns and list(self._episodes.turns(texts, opening)),
            judge=judged and judged.judges_reply,
            extractor=judged and judged.extraction and judged.extraction.reply,
        )

    def _system(self, first: Message, texts: Texts) -> str:
        """Tools may add to it, which only a replay shows. One replay serves all the samples."""
        own = first.text if first.role == "system" else ""
        if self._settings.tools and own not in self._systems:
            with suppress(BenchtrailError):
                for sent in trace.last_request(self._trail, texts)[:1]:
                    self._systems[own] = sent.text if sent.role == "system" else ""
        return self._systems.get(own, own)


def of_controls(derived: list[Derived]) -> list[Record]:
    """The replies to other forms of the question that a row's derived metrics rest on."""
    found: dict[Row, Record] = {}
    for derivation, _, observation in derived:
        for row in observation.rows:
            if row.control and (texts := row.texts):
                about = {"score": row.scored.score, "way": row.control.way}
                found[row] = given(**said(texts.response.reply), source=derivation.name) | about
    return list(found.values())
