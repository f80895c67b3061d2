"""Writes results/report/, and removes from it whatever no longer belongs."""

import json
from pathlib import Path

from benchtrail import files, layout
from benchtrail.data import hashlist
from benchtrail.hashing import Hashes
from benchtrail.page import html, overview
from benchtrail.page.details import Details
from benchtrail.page.gallery import Gallery
from benchtrail.progress import track
from benchtrail.provenance.settings import ReportSettings
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.records import Record
from benchtrail.report.cells import by_benchmark, cells_of, report_receipt
from benchtrail.report.ranking import rank

FOLDER = str(Path(layout.PAGE).parent)
LIST = f"{FOLDER}/files.sha256"


def build(snapshot: Snapshot, publish: bool) -> str:
    """Gives the path of the list of its files."""
    workspace, written, benchmarks = snapshot.workspace, [], []
    hashes, gallery, folder = Hashes(workspace), Gallery(workspace), workspace / FOLDER
    earlier = hashlist.read(workspace / LIST) if (workspace / LIST).exists() else {}

    def write(name: str, content: bytes) -> None:
        files.write(folder / name, content)
        written.append(name)

    for name, cells in track(by_benchmark(cells_of(snapshot)).items(), "page"):
        ranking = rank(cells)
        benchmarks.append(overview.of_benchmark(name, ranking))
        for part, content in Details(name, ranking, gallery, publish).files():
            write(f"data/{part}.js", _script(part, content))
    title = ReportSettings.of(report_receipt(snapshot).settings).title
    write("data/overview.js", _script("overview", {"benchmarks": benchmarks, "published": publish}))
    for asset in sorted(html.SITE.iterdir()):
        if asset.suffix in (".js", ".css", ".txt"):
            write(f"assets/{asset.name}", asset.read_bytes())
    intact = {name for name, sha in earlier.items() if hashes(f"{FOLDER}/{name}") == sha}
    written += gallery.write(folder, intact)
    present = {path for path in folder.rglob("*") if path.is_file()}
    for stray in present - {folder / name for name in written}:
        stray.unlink()
    listing = {name: str(hashes(folder / name)) for name in written}
    files.write(workspace / LIST, hashlist.encode(listing))
    titles = {benchmark["id"]: benchmark["title"] for benchmark in benchmarks}
    files.write(workspace / layout.PAGE, html.index(title, titles))
    hashes.save()
    return LIST


def _script(name: str, content: Record) -> bytes:
    """A page opened from disk may load scripts, but may not fetch JSON."""
    return f"receive({json.dumps(name)},{json.dumps(content, separators=(',', ':'))});\n".encode()
