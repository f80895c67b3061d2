"""No link is dead. tests/workflow/test_installed.py checks the same of the wheel."""

import re

from support import ROOT
from support.links import dead_links

PAGES = [
    *ROOT.glob("*.md"),
    *(page for folder in ("docs", "examples") for page in (ROOT / folder).rglob("*.md")),
    ROOT / "config/README.md",
    ROOT / "results/README.md",
]
NAMED_PAGE = re.compile(r"\bdocs/[\w/-]+\.md")


def test_in_the_repository():
    assert dead_links(ROOT, PAGES) == []


def test_in_a_new_workspace(ws):
    assert dead_links(ws.root) == []
    assert "(`docs/models.md` in the manual)" in (ws / "config/README.md").read_text()


def test_each_page_that_the_code_names_exists():
    sources = [*(ROOT / "src").rglob("*.py"), *(ROOT / "rules").iterdir(), ROOT / "Snakefile"]
    named = {name for source in sources for name in NAMED_PAGE.findall(source.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_leads_to_every_page():
    linked = NAMED_PAGE.findall((ROOT / "README.md").read_text())
    assert set(linked) == {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}


def test_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "a.md").write_text(
        "# The authors' `rule`\n[1](#the-authors-rule) [2](b.md) [3](a.md#code) [4](..)\n"
        "```\n# Code\n[5](c.md)\n```\n"
    )
    assert dead_links(tmp_path) == ["a.md: b.md", "a.md: a.md#code", "a.md: .."]
