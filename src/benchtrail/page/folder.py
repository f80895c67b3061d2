"""Writes results/report/, and removes from it whatever no longer belongs."""

import itertools
import json
from collections import defaultdict
from pathlib import Path

from benchtrail import files, layout
from benchtrail.data import hashlist
from benchtrail.explain.log import Log, Version
from benchtrail.hashing import Hashes
from benchtrail.history import tries
from benchtrail.page import figures, html, overview
from benchtrail.page.details import Details
from benchtrail.page.gallery import Gallery
from benchtrail.progress import track
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.records import Record
from benchtrail.report.cells import cells_of, report_settings
from benchtrail.report.overall import with_overall
from benchtrail.report.ranking import rankings
from benchtrail.workspace import Workspace

FOLDER = str(Path(layout.PAGE).parent)
LIST = f"{FOLDER}/files.sha256"


def build(snapshot: Snapshot, publish: bool) -> str:
    """Gives the path of the list of its files."""
    workspace, written, benchmarks = snapshot.workspace, [], list[Record]()
    hashes, gallery, folder = Hashes(workspace), Gallery(workspace), workspace / FOLDER
    earlier = hashlist.read(workspace / LIST) if (workspace / LIST).exists() else {}

    def write(name: str, content: bytes) -> None:
        files.write(folder / name, content)
        written.append(name)

    settings = report_settings(snapshot)
    cells, tried = cells_of(snapshot), tries.counts(workspace)
    sweeps, history = overview.sweeps(cells), _history(workspace, publish)
    # The overall mean comes first, so that each benchmark's scores can be freed once it is done.
    waiting = rankings(with_overall(cells, settings))
    del cells
    for _ in track(range(len(waiting)), "page"):
        name = (ranking := waiting.pop()).cells[0].benchmark
        versions = figures.history(history[name])
        benchmarks.insert(
            0, overview.of_benchmark(ranking) | {"versions": len(versions["commits"])}
        )
        parts = [(f"{name}.slices", figures.by_slice(ranking)), (f"{name}.history", versions)]
        if ranking.cells[0].steps:
            parts.append((f"{name}.tests", figures.paired_tests(ranking)))
        details = (
            Details(ranking, gallery, publish, tried).files() if ranking.cells[0].steps else ()
        )
        for part, content in itertools.chain(parts, details):
            write(f"data/{part}.js", _script(part, content))
    first = {"benchmarks": benchmarks, "published": publish, "sweeps": sweeps}
    write("data/overview.js", _script("overview", first))
    for asset in files.names_under(html.SITE):
        if not asset.endswith(".html"):
            write(f"assets/{asset}", (html.SITE / asset).read_bytes())
    intact = {name for name, sha in earlier.items() if hashes(f"{FOLDER}/{name}") == sha}
    written += gallery.write(folder, intact)
    present = {path for path in folder.rglob("*") if path.is_file()}
    for stray in present - {folder / name for name in written}:
        stray.unlink()
    listing = {name: str(hashes(folder / name)) for name in written}
    files.write(workspace / LIST, hashlist.encode(listing))
    titles = {benchmark["id"]: benchmark["title"] for benchmark in benchmarks}
    files.write(workspace / layout.PAGE, html.index(settings.title, titles))
    hashes.save()
    return LIST


def _history(workspace: Workspace, publish: bool) -> dict[str, list[Version]]:
    """By benchmark. A published page has the causes without their reasons, which may quote an
    erratum's answer, or a setting that was later taken out of the config."""
    found = defaultdict(list)
    for version in Log().committed(workspace):
        version.reasons = [] if publish else version.reasons
        found[version.benchmark].append(version)
    return found


def _script(name: str, content: Record) -> bytes:
    """A page opened from disk may load scripts, but may not fetch JSON."""
    return f"receive({json.dumps(name)},{json.dumps(content, separators=(',', ':'))});\n".encode()
