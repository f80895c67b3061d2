"""One score comes from one model, whichever a gateway falls back to."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial

from benchtrail.config.schema import Model
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.records import Record
from benchtrail.core.text import printable
from benchtrail.inference.answers import Store
from benchtrail.inference.journal import Journal

ANY = "any"  # a router, whose mixture is the model
# Four digits are a date only with a leading zero, or step-1000 would pass for step-1200.
DATE = re.compile(r"[-_:.](20\d\d-?[01]\d-?[0-3]\d|[01]\d-[0-3]\d|0[1-9](0[1-9]|[12]\d|3[01]))\b")

Names = dict[str, str]  # as first seen, by the bare name


def bare(name: str) -> str:
    """Without what one model's names differ in: a folder, a date and an `@revision`."""
    last = name.rstrip("/").rpartition("/")[2]
    return DATE.sub("", last.partition("@")[0]).lower().removesuffix(":latest")


def is_wanted(model: Model, reply: Record) -> bool:
    """A reply that names no model is no evidence of another. A date counts if both have one."""
    wanted, name = model.served_as or ANY, reply.get("served_model")
    if wanted == ANY or not name:
        return True
    dates = {date[1].replace("-", "") for date in map(DATE.search, (wanted, name)) if date}
    return bare(name) == bare(wanted) and len(dates) < 2


class Picked:
    """Stands before a store, and leaves in the journal only the replies of `served_as`."""

    def __init__(self, store: Store, journal: Journal, model: Model) -> None:
        self._store, self._journal, self._model = store, journal, model
        self._is_wanted = partial(is_wanted, model)
        self._misses = Counter[str]()  # by key
        self._has_matched = False
        self._refusal: BenchtrailError | None = None

    def get(self, key: str) -> Record | None:
        if self._model.served_as and (reply := self._journal.get(key)):
            self._screen(key, reply)
        if key not in self._journal:
            self._journal.restore(key, self._is_wanted)
        if self._refusal:
            raise self._refusal
        return self._store.get(key)

    def _screen(self, key: str, reply: Record) -> None:
        if self._is_wanted(reply):
            self._has_matched = True
            return
        self._journal.set_aside(key, may_return=True)
        self._misses[key] += 1
        # Each try is paid for, and a name that nothing has had is probably misspelt.
        if self._misses[key] > (max(1, self._model.retries) if self._has_matched else 1):
            self._refusal = BenchtrailError(
                f"its replies keep coming from {printable(reply['served_model'])}, and `served_as` "
                f"is {self._model.served_as}. They are set aside. Run again when that model is "
                "back, or correct `served_as`."
            )


class NewNames:
    """The models that one entry's new replies name, in any of its cells."""

    def __init__(self, model: Model, entries: Iterable[Model]) -> None:
        self.found: Names = {}
        self._asked = str(model.model)
        beside = (e.model for e in entries if model.base_url and e.base_url == model.base_url)
        self._others = {bare(name) for name in beside if name} - {bare(self._asked)}

    def add(self, name: str) -> None:
        if bare(name) in self._others:
            raise BenchtrailError(
                f"it asks for {self._asked}, and its replies name {printable(name)}, which another "
                "entry asks for. The server may ignore `model`. Set `served_as` to the one that "
                "you mean."
            )
        self.found.setdefault(bare(name), printable(name))


class Unmixed:
    """Stands before a store, and stops a cell whose replies name two models. A finished cell that
    is only replayed keeps its score."""

    def __init__(self, store: Store, fresh: set[str], is_unfinished: bool, new: NewNames) -> None:
        self._store, self._fresh, self._is_unfinished = store, fresh, is_unfinished
        self._has_new, self._new = is_unfinished, new
        self._names: Names = {}

    def get(self, key: str) -> Record | None:
        reply = self._store.get(key)
        if reply and (name := reply.get("served_model")):
            self._names.setdefault(bare(name), printable(name))
            if key in self._fresh or self._is_unfinished:
                self._has_new = True
                self._new.add(name)
        if self._has_new and len(names := self._new.found | self._names) > 1:
            raise BenchtrailError(
                f"its replies name several models ({', '.join(sorted(names.values()))}). "
                "Set `served_as` to the one that you mean, and the others' samples are asked "
                f"again. For a router, set `served_as: {ANY}`."
            )
        return reply
