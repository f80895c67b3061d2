"""Finds a reply that was bought under other image limits, for the very same bytes.

A converted image's key holds its byte limit, since its length is known only once it is made. So a
new limit makes a new key, even where it changes nothing that is sent.
"""

from functools import cached_property

from benchtrail.config.schema import ImageLimits
from benchtrail.images.limits import OverLimit
from benchtrail.images.refs import Ref
from benchtrail.images.store import ImageStore
from benchtrail.inference.journal import Journal
from benchtrail.inference.messages import images_in
from benchtrail.inference.requests import ChatRequest, Computation, Request


class Refitting:
    def __init__(self, journal: Journal, images: ImageStore) -> None:
        self._journal, self._images = journal, images

    def recover(self, work: Request | Computation) -> bool:
        """Gives whether the journal has an answer for it now."""
        if not isinstance(work, ChatRequest) or not work.under:
            return False
        for limits in self._earlier:
            try:
                other = work.under(limits)
            except OverLimit:
                continue
            if (reply := self._journal.get(other.key)) and all(
                map(self._are_same, images_in(work.messages), images_in(other.messages))
            ):
                self._journal.add(work.key, reply)
                return True
        return False

    @cached_property
    def _earlier(self) -> list[ImageLimits]:
        return [ImageLimits.model_construct(**limits) for limits in self._journal.known_limits()]

    def _are_same(self, first: Ref, second: Ref) -> bool:
        from benchtrail.images.probe import BadImage

        try:
            return first == second or self._images.read(first) == self._images.read(second)
        except BadImage:
            return False
