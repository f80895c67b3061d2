"""Finds the links between Markdown pages that lead nowhere."""

import re

CODE = re.compile(r"(?ms)^```.*?^```")
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)")


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", CODE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links(root, pages=None):
    """A link that leaves `root` is dead too, since nothing outside it is shipped."""
    pages, dead = pages or list(root.rglob("*.md")), []
    assert pages
    for page in pages:
        for path, anchor in LINK.findall(CODE.sub("", page.read_text())):
            target = (page.parent / path if path else page).resolve()
            is_there = target.exists() and target.is_relative_to(root.resolve())
            if not is_there or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.relative_to(root)}: {path}#{anchor}".removesuffix("#"))
    return dead
