"""Writes results/report/, and removes from it whatever no longer belongs."""

import gc
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchtrail.benchmarks import wording
from benchtrail.core import files, layout
from benchtrail.core.hashing import Hashes
from benchtrail.core.progress import track
from benchtrail.core.records import Record
from benchtrail.data import hashlist
from benchtrail.provenance import dag
from benchtrail.provenance.history import tries
from benchtrail.results import trace
from benchtrail.results.cell import Cell
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.log import Log, Version
from benchtrail.results.numbers import ALL
from benchtrail.results.trail import Trail
from benchtrail.views.page import documents, numbers, overview
from benchtrail.views.page.details import Details
from benchtrail.views.page.documents import File
from benchtrail.views.page.gallery import Gallery

FOLDER = str(Path(layout.PAGE).parent)
LIST = f"{FOLDER}/files.sha256"


def build(leaderboard: Leaderboard) -> str:
    """Gives the path of the list of its files."""
    workspace, written = leaderboard.snapshot.workspace, []
    hashes, folder = Hashes(workspace), workspace / FOLDER
    earlier = hashlist.read(workspace / LIST) if (workspace / LIST).exists() else {}
    images = (name for name in earlier if name.startswith("images/"))
    intact = {name for name in images if hashes(f"{FOLDER}/{name}") == earlier[name]}
    gallery = Gallery(workspace, folder, intact)

    def write(name: str, content: bytes) -> None:
        files.write(folder / name, content)
        written.append(name)

    gc.disable()  # the rows all stay, and searching them for garbage takes a tenth of the time
    try:
        for name, content in _data(leaderboard, gallery):
            write(f"data/{name}.js", documents.script(name, content))
    finally:
        gc.enable()
    for asset in files.names_under(documents.SITE):
        if not asset.endswith(".html"):
            write(f"assets/{asset}", (documents.SITE / asset).read_bytes())
    written += gallery.write()
    present = {path for path in folder.rglob("*") if path.is_file()}
    for stray in present - {folder / name for name in written}:
        stray.unlink()
    listing = {name: str(hashes(folder / name)) for name in written}
    files.write(workspace / LIST, hashlist.encode(listing))
    titles = {name: board.title for name, board in leaderboard.boards.items()}
    index = documents.render("index.html", title=leaderboard.report.title, benchmarks=titles)
    files.write(workspace / layout.PAGE, index)
    hashes.save()
    return LIST


def _data(leaderboard: Leaderboard, gallery: Gallery) -> Iterator[File]:
    history, tried = _history(leaderboard), tries.counts(leaderboard.snapshot.workspace)
    counts = {name: len({v.commit for v in history[name]}) for name in leaderboard.boards}
    yield "overview", overview.of(leaderboard, counts)
    for board in track(leaderboard.boards.values(), "page"):
        yield f"{board.benchmark}.history", numbers.history(history[board.benchmark])
        yield from numbers.files(board)
        yield from Details(board, gallery).files() if board.cells else ()
        for entry in board.entries:
            yield f"{entry.name}.trace", _provenance(entry, tried.get(entry.name))


def _provenance(entry: Entry, tried: int | None) -> Record:
    """Most metrics share their chains, so each has only the place of its own."""
    chains: list[list[list[Record]]] = []
    places = {}
    for number_id in {w.metric: w for w in entry.numbers if w.slice == ALL}.values():
        own = [[link._asdict() for link in links] for links in trace.chains(entry, number_id)]
        chains += [] if own in chains else [own]
        places[number_id.metric] = chains.index(own)
    found = {"chains": chains, "places": places, "receipt": entry.digest}
    found["prompts"] = _prompts(entry.trail) if isinstance(entry, Cell) else {}
    return found | {"tries": tried and {"count": tried, "words": tries.in_words(tried)}}


def _prompts(trail: Trail) -> dict[str, str | None]:
    """The texts that a chain names by their marks. The authors' own are not stored."""
    if trail.withholds:
        return {}
    own = trail.settings(dag.INFER)
    texts = [*trail.settings(dag.RENDER).templates.values(), own.system, own.prompt, own.suffix]
    if dag.JUDGE in trail.steps:
        texts += (member.template for member in trail.settings(dag.JUDGE).panel.values())
    return {
        wording.mark(text): None if text.startswith(wording.STAND_IN) else text
        for text in filter(None, texts)
    }


def _history(leaderboard: Leaderboard) -> dict[str, list[Version]]:
    """By benchmark. It ends at these results, which are built before they can be committed."""
    log, found = Log(), defaultdict(list)
    versions = list(log.committed(leaderboard.snapshot.workspace))
    present = list(log.next(leaderboard.entries, "", "", "These results"))
    moved = {version.benchmark for version in present if version.change != 0}
    for version in (*versions, *(each for each in present if each.benchmark in moved)):
        if leaderboard.withholds:  # a reason may quote a setting that has since been taken out
            version.reasons = []
        found[version.benchmark].append(version)
    return found
