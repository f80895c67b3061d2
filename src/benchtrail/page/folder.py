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
from benchtrail.provenance.snapshot import Snapshot
from benchtrail.records import Record
from benchtrail.report.cells import by_benchmark, cells_of
from benchtrail.report.ranking import rank

FOLDER = str(Path(layout.PAGE).parent)
LIST = f"{FOLDER}/files.sha256"


def build(snapshot: Snapshot, publish: bool) -> str:
    """Gives the path of the list of its files."""
    hashes, gallery, written, benchmarks = Hashes(), Gallery(), [], []
    earlier = hashlist.decode(Path(LIST).read_bytes()) if Path(LIST).exists() else {}

    def write(name: str, content: bytes) -> None:
        files.write(f"{FOLDER}/{name}", content)
        written.append(name)

    for name, cells in track(by_benchmark(cells_of(snapshot)).items(), "page"):
        ranking = rank(cells)
        benchmarks.append(overview.of_benchmark(name, ranking))
        for part, content in Details(name, ranking, gallery, publish).files():
            write(f"data/{part}.js", _script(part, content))
    title = (snapshot.receipt("report") or {})["settings"]["title"]
    write("data/overview.js", _script("overview", {"benchmarks": benchmarks, "published": publish}))
    for asset in sorted(html.SITE.iterdir()):
        if asset.suffix in (".js", ".css", ".txt"):
            write(f"assets/{asset.name}", asset.read_bytes())
    intact = {name for name, sha in earlier.items() if hashes(f"{FOLDER}/{name}") == sha}
    written += gallery.write(FOLDER, intact)
    present = {path for path in Path(FOLDER).rglob("*") if path.is_file()}
    for stray in present - {Path(FOLDER, name) for name in written}:
        stray.unlink()
    files.write(LIST, hashlist.encode({name: str(hashes(f"{FOLDER}/{name}")) for name in written}))
    files.write(layout.PAGE, html.index(title, {b["id"]: b["title"] for b in benchmarks}))
    hashes.save()
    return LIST


def _script(name: str, content: Record) -> bytes:
    """A page opened from disk may load scripts, but may not fetch JSON."""
    return f"receive({json.dumps(name)},{json.dumps(content, separators=(',', ':'))});\n".encode()
