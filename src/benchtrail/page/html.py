"""The HTML documents."""

from pathlib import Path

import jinja2
from markupsafe import Markup

from benchtrail import __version__, records
from benchtrail.explain import phrasing
from benchtrail.explain.diff import Diff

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


def of_diff(diff: Diff) -> bytes:
    """One file, with the page's styles inside, so that it can be attached anywhere."""
    return _render(
        "diff.html",
        title=f"{diff.old} → {diff.new}",
        headline=phrasing.headline(diff),
        header=phrasing.HEADER,
        groups=list(phrasing.groups(diff.changes, slices=True, most_ids=None)),
        lists=phrasing.lists(diff),
        styles=Markup((SITE / "style.css").read_text("utf-8")),
    )


def _render(name: str, **values: object) -> bytes:
    return records.utf8(_templates.get_template(name).render(version=__version__, **values))
