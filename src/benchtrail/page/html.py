"""The HTML documents."""

from pathlib import Path

import jinja2
from markupsafe import Markup

from benchtrail import __version__, records
from benchtrail.explain import phrasing
from benchtrail.explain.diff import Change, Diff
from benchtrail.page import changes
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.report.figure import ALL
from benchtrail.text import number

SITE = Path(__file__).parent / "site"
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(SITE),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def index(title: str, benchmarks: dict[str, str]) -> bytes:
    return _render("index.html", title=title, benchmarks=benchmarks)


def of_diff(diff: Diff, old: Snapshot, new: Snapshot, publish: bool) -> bytes:
    """One file, with the page's styles inside, so that it can be attached anywhere."""
    return _render(
        "diff.html",
        title=f"{diff.old} → {diff.new}",
        old=changes.side(old),
        new=changes.side(new),
        headline=phrasing.headline(diff),
        leading=[change for change in diff.changes if change.leading],
        sections=changes.sections(diff, old, new, publish),
        lists=phrasing.lists(diff),
        styles=Markup((SITE / "style.css").read_text("utf-8")),
    )


def _direction(change: Change) -> str:
    if change.gap is None:
        return "muted"
    return "gain" if (change.gap > 0) == change.higher_is_better else "loss"


def _title(change: Change) -> str:
    parts = (change.task, change.slice.replace("=", ": ", 1), change.metric)
    return ", ".join(part.replace("_", " ") for part in parts if part not in ("test", ALL))


def _gap(change: Change) -> str:
    return number(change.gap, "+.2f").replace("-", "−")


_templates.filters.update(number=number, gap=_gap, direction=_direction, title=_title)


def _render(name: str, **values: object) -> bytes:
    return records.utf8(_templates.get_template(name).render(version=__version__, **values))
