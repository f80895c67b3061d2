"""What `trace` prints: an entry's numbers, their chain, and the samples that were asked for."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator

from benchtrail.config.meaning import as_text
from benchtrail.core import records
from benchtrail.core.errors import BenchtrailError, some, suggest, warn
from benchtrail.core.records import Record, finite
from benchtrail.data.images import refs
from benchtrail.inference.messages import Image, Message
from benchtrail.provenance import dag, receipts
from benchtrail.provenance.history import tries
from benchtrail.provenance.snapshot import Snapshot, Unavailable
from benchtrail.results import summary, trace, transcript
from benchtrail.results.board import BenchmarkBoard
from benchtrail.results.cell import Cell, Derived
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import check_name
from benchtrail.results.numbers import ALL, NumberId
from benchtrail.results.rows import Row

IDS_SHOWN = 20


class Trace:
    def __init__(
        self,
        source: Snapshot,
        entry: Entry,
        task: str | None,
        metric: str | None,
        sample_id: str | None,
    ) -> None:
        self._source, self._entry, self._metric = source, entry, metric
        self._numbers = [line.rounded() for line in summary.lines([entry])]
        for name, wanted in (("task", task), ("metric", metric)):
            if wanted:
                check_name(name, wanted, {getattr(line, name) for line in self._numbers})
                self._numbers = [line for line in self._numbers if getattr(line, name) == wanted]
        traced = entry.headlines[0]
        self._chains = trace.chains(entry, traced._replace(metric=metric or traced.metric))
        self._values: list[Record] = []
        try:
            self._values += self._behind()
        except Unavailable as error:  # the number and its chain need only Git's files
            warn(f"The samples are left out: {error}")
        self._tries = trace.tries_of(source).get(entry.name)
        self._samples = list(_SampleTrace.each(entry, task, sample_id)) if sample_id else []

    def record(self) -> Record:
        entry, (chain, *further) = self._entry, self._chains
        trail = entry.trail if isinstance(entry, Cell) else None
        steps = trail.steps if trail else ()
        return {
            "benchmark": entry.benchmark,
            "model": entry.model,
            "stale": entry.is_stale,
            "figures": [
                line._asdict() | {"ci_low": finite(line.ci_low), "ci_high": finite(line.ci_high)}
                for line in self._numbers
            ],
            "tries": self._tries,
            "chain": [link._asdict() for link in chain],
            "further_chains": [[link._asdict() for link in links] for links in further],
            "receipts": {
                s.name: receipts.sealed(trail.receipt(s).record()) for s in steps if trail
            },
            "values": self._values,
            "samples": [sample.record() for sample in self._samples],
        }

    def lines(self) -> Iterator[str]:
        entry = self._entry
        stale = ", which is stale: the config or the data has changed" if entry.is_stale else ""
        yield f"{entry.name} in {self._source.name}, receipt {entry.digest}{stale}"
        alike = defaultdict(list)
        for line in (line for line in self._numbers if line.slice == ALL):
            alike[line.task, line.data, line.protocol].append(line)
        for (task, data, protocol), own in alike.items():
            yield f"│ {task}: data {data}; protocol: {protocol}"
            for n in own:
                yield f"│   {n.metric} {n.value:.4f} ({n.ci_low:.4f} to {n.ci_high:.4f}), n = {n.n}"
        for links in self._chains:
            yield from _tree(links)
        if self._tries:
            yield f"Tries: {tries.in_words(self._tries)}."
        if isinstance(entry, Cell):
            yield from (f"Caution: {words}" for words in BenchmarkBoard([entry]).cautions())
        outcomes = defaultdict(list)
        for value in self._values:
            place = f"{value['benchmark']}/{value['task']}"
            outcomes[place, value["outcome"]].append(str(value["sample_id"]))
        for (place, outcome), ids in sorted(outcomes.items()):
            yield f"{place}, {outcome} ({len(ids):,}): {some(ids, IDS_SHOWN)}"
        for sample in self._samples:
            yield from ("", *sample.lines())

    def _behind(self) -> Iterator[Record]:
        """The values that the named metric is made of."""
        whole = (line for line in self._numbers if line.slice == ALL and self._metric)
        parts = (p for n in whole for p in self._entry.parts(NumberId(n.task, ALL, n.metric)))
        found = {
            observation.row: (cell, number_id.metric, observation)
            for cell, number_id, _ in parts
            for own in cell.scores.observations(number_id).values()
            for observation in own
        }
        for row, (cell, metric, observation) in found.items():
            outcome, words, _ = cell.explain(metric, observation)
            line = row.scored
            which = {"task": line.task, "sample_id": line.sample_id, "repeat": line.repeat}
            said = {"value": observation.value, "outcome": outcome.name, "words": words}
            yield {"benchmark": cell.benchmark, **which, **said}


def _tree(links: list[trace.Link]) -> Iterator[str]:
    for depth, link in enumerate(links):
        indent, stem = "   " * depth, "│" if link is not links[-1] else " "
        yield f"{indent}└─ {link.title}: {link.path}"
        for name, value in ({"sha256": link.sha256} | link.facts).items():
            yield f"{indent}   {stem} {name}: {value}"


class _SampleTrace:
    """Everything about one repeat of one sample."""

    def __init__(self, cell: Cell, row: Row, derived: list[Derived]) -> None:
        assert row.texts
        self._row, self._texts = row, row.texts
        self._messages = trace.last_request(cell.trail, row.texts)
        self._is_imported = cell.trail.is_imported
        self._remarks = cell.remarks().get(row.scored.key, {})
        self._metrics = row.scored.metrics | {d.metric: d.observation.value for d in derived}
        self._derived = {d.metric: cell.explain(d.metric, d.observation).words for d in derived}
        errata = cell.trail.facts(dag.SCORE).errata.get(row.scored.task, ())
        self._erratum = next((e for e in errata if e.sample_id == row.scored.sample_id), None)

    @classmethod
    def each(cls, entry: Entry, task: str | None, sample_id: str) -> Iterator["_SampleTrace"]:
        """One for each repeat, in each task that has the id."""
        if not isinstance(entry, Cell):
            raise BenchtrailError(
                f"`{entry.benchmark}` has no samples of its own. Name a benchmark."
            )
        tasks = entry.trail.tasks_behind(task) if task else entry.trail.tasks
        rows = {row: own for row, own in entry.derived().items() if row.scored.task in tasks}
        if sample_id not in (known := {str(row.scored.sample_id) for row in rows}):
            raise BenchtrailError(
                f"There is no sample '{sample_id}' here. {suggest(sample_id, known)}"
            )
        for row, derived in rows.items():
            if str(row.scored.sample_id) == sample_id:
                yield cls(entry, row, derived)

    def record(self) -> Record:
        _, reference, _, response, judged = self._texts
        return self._row.scored.record() | {
            "metrics": self._metrics,
            "messages": _records(self._messages),
            "calls": [
                {
                    **call._asdict(),
                    "messages": _records(call.messages),
                    "reply": call.reply.record(),
                }
                for call in transcript.calls(response)
            ],
            "reply": records.versioned(response),
            "reference": reference,
            "judgement": judged and records.versioned(judged),
            "erratum": self._erratum and self._erratum.record(),
            "readings": list(self._row.readings()),
            "derived": self._derived,
        }

    def lines(self) -> Iterator[str]:
        scored, (_, reference, _, response, judged) = self._row.scored, self._texts
        yield f"Sample {scored.sample_id} of {scored.task}, repeat {scored.repeat}"
        if self._is_imported:
            yield from _block(
                "question (the prompt that was sent is unknown)", self._texts.question
            )
        calls = list(transcript.calls(response))
        for message in self._messages:
            yield from _message(message)
        for number, call in enumerate(calls, 1):
            yield from _call(number, call)
        said = {
            "reasoning": response.reply.reasoning,
            "reply": response.reply.response,
            "error": response.error,
            "judge": judged.judges_reply if judged else None,
            "extractor": judged.extraction.reply if judged and judged.extraction else None,
        }
        for title, text in said.items():
            if text or title == "reply":
                yield from _block(title, text or "")
        facts = {
            "request key": response.key,
            "status": scored.status,
            "read by": scored.rule,
            "reference": reference,
            "score": scored.score,
            "metrics": self._metrics | scored.parts or None,
        }
        yield from (f"  {name}: {as_text(v)}" for name, v in facts.items() if v is not None)
        yield from (f"  This sample is {words}" for words in self._remarks.values())
        yield from (f"  {sentence}" for sentence in self._row.readings())
        yield from (f"  {metric}: {words}" for metric, words in self._derived.items())


def _records(messages: list[Message]) -> list[Record]:
    return [message.record() for message in messages]


def _call(number: int, call: transcript.Call) -> Iterator[str]:
    reply = call.reply
    facts = filter(
        None, ["continued" * call.continues, as_text(call.params), as_text(reply.usage or {})]
    )
    yield f"  call {number} ({'; '.join([*facts, f'key {call.key[:25]}'])}):"
    thought = _block("reasoning", reply.reasoning) if reply.reasoning else ()
    asked = (line for message in call.messages for line in _message(message))
    said = _message(Message("assistant", reply.response, reply.tool_calls))
    yield from (textwrap.indent(line, "  ") for line in (*asked, *thought, *said))


def _message(message: Message) -> Iterator[str]:
    texts = [_image(p.image) if isinstance(p, Image) else p.text for p in message.parts]
    calls = [as_text(call.get("function")) for call in message.tool_calls or ()]
    return _block(message.role, "\n".join([*texts, *calls]))


def _image(image: refs.Ref) -> str:
    sources = (f"{_origin(own)} sha256 {own['sha256']}" for own in refs.originals(image))
    recipe = f", made by {as_text(image['recipe'])} from" if "recipe" in image else ","
    size = f"{image['width']}x{image['height']}"
    return f"[image {size} {image['format']}{recipe} {'; '.join(sources)}]"


def _origin(image: refs.Ref) -> str:
    return image.get("file", "made in the episode" if "data" in image else "embedded")


def _block(title: str, text: str) -> Iterator[str]:
    yield f"  {title}:"
    yield textwrap.indent(text, "    │ ", lambda _: True)
