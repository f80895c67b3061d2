"""An entry is a line of a board: one model's numbers on a benchmark, or its mean of several."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from benchtrail.benchmarks.base import AVERAGE
from benchtrail.benchmarks.metrics import Metric
from benchtrail.config.schema import Point, Role
from benchtrail.core.text import natural
from benchtrail.data.release import SampleKey
from benchtrail.provenance.facts import Departure
from benchtrail.provenance.settings import CellSettings
from benchtrail.results.derivations.base import Derivation
from benchtrail.results.numbers import Number, NumberId, Paired
from benchtrail.results.scores import TINY

if TYPE_CHECKING:
    from benchtrail.results.cell import Cell


class Part(NamedTuple):
    """A number of a cell, and its weight in an entry's number."""

    cell: "Cell"
    number_id: NumberId
    weight: float = 1

    @property
    def name(self) -> str:
        return f"{self.cell.benchmark}/{self.number_id.task}"

    @property
    def number(self) -> Number:
        return self.cell.numbers[self.number_id]

    def values(self) -> dict[SampleKey, float]:
        strata = self.cell.scores.strata(self.number_id)
        return {key: value for stratum in strata for key, value in stratum.items()}


class Move(NamedTuple):
    """A sample whose value differs between two entries, or that only one of them counts."""

    name: str  # unique among the samples of the number
    key: SampleKey
    old: Part | None
    new: Part | None
    way: str  # gained, lost, entered or left


class Entry(ABC):
    def __init__(self, benchmark: str, model: str, settings: CellSettings) -> None:
        self.benchmark, self.model, self.settings = benchmark, model, settings
        self.name = f"{benchmark}/{model}"
        self.point = Point(**settings.point) if settings.point else None
        self.derivations: list[Derivation] = []
        self.is_stale = False  # the config or the data has changed since it ran
        self.published: dict[NumberId, Number] | None = None  # these need Git's files alone

    @cached_property
    def numbers(self) -> dict[NumberId, Number]:
        return self.published or self.recompute()

    @property
    def label(self) -> str:
        return self.cells[0].trail.shown(self.settings.label or self.model)

    @property
    def place(self) -> tuple[object, int]:
        """A key that sorts by name, and a sweep's points in their own order."""
        point = self.point
        return (natural(point.sweep), point.position) if point else (natural(self.model), -1)

    @property
    def is_whole(self) -> bool:
        """Not if a run began to make it again, so that its scores are of other data or replies."""
        return all(cell.trail.is_whole for cell in self.cells)

    @property
    def cost(self) -> float | None:
        """Of the model's replies, where that is known."""
        spent = [cell.spending().get(Role.MODEL) for cell in self.cells]
        known = [each.cost for each in spent if each and each.cost is not None]
        return round(sum(known), 6) if len(known) == len(spent) else None

    def derivation_of(self, metric: str) -> Derivation | None:
        return None

    def added(self, number_id: NumberId) -> list[str]:
        """What a derived number's protocol has beyond its task's."""
        derivation = self.derivation_of(number_id.metric)
        notes = derivation.notes(number_id.task, self.numbers) if derivation else []
        usual = {departure.words for departure in self.departures(number_id.task)} if notes else ()
        return [words for words in notes if words not in usual]

    def protocol(self, number_id: NumberId) -> str:
        usual = (departure.words for departure in self.departures(number_id.task))
        return "; ".join(dict.fromkeys([*usual, *self.added(number_id)])) or "standard"

    def count(self, fault: str) -> int:
        """How many of its replies were unparsed, truncated or failed."""
        return sum(getattr(self.numbers[number_id], fault) for number_id in self.headlines)

    def moves(self, older: "Entry", number_id: NumberId) -> Iterator[Move]:
        before, after = ({p.name: p for p in side.parts(number_id)} for side in (older, self))
        sign = self.metric(number_id.metric).sign
        for name, part in (before | after).items():
            old, new = before.get(name), after.get(name)
            was, now = (side.values() if side else {} for side in (old, new))
            prefix = "" if part.cell.benchmark == self.benchmark else f"{name}/"
            for key in now | was:
                if key not in was or key not in now:
                    way = "entered" if key in now else "left"
                elif abs(gain := sign * (now[key] - was[key])) > TINY:
                    way = "gained" if gain > 0 else "lost"
                else:
                    continue
                task = f"{key[0]}/" if part.number_id.task == AVERAGE else ""
                yield Move(f"{prefix}{task}{key[1]}", key, old, new, way)

    @property
    @abstractmethod
    def cells(self) -> list["Cell"]:
        """Those that it rests on."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """Of all that its numbers were made from."""

    @property
    @abstractmethod
    def headlines(self) -> list[NumberId]:
        """Between them, they count each of its replies once."""

    @abstractmethod
    def recompute(self) -> dict[NumberId, Number]: ...

    @abstractmethod
    def parts(self, number_id: NumberId) -> list[Part]:
        """The way from a number to its samples."""

    @abstractmethod
    def metric(self, name: str) -> Metric: ...

    @abstractmethod
    def leads(self, metric: str) -> bool:
        """Whether models are ranked by this metric."""

    @abstractmethod
    def data(self, task: str) -> str: ...

    @abstractmethod
    def departures(self, task: str) -> list[Departure]: ...

    @abstractmethod
    def against(self, other: Self, number_id: NumberId) -> Paired | None:
        """None where the two cannot be tested sample by sample."""
