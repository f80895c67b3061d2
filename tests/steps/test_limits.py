"""What is over a limit of size is refused before it is held in memory."""

import tracemalloc
import zipfile

import pytest

from benchtrail import BenchtrailError
from benchtrail.benchmarks.harnesses import inspect_ai
from benchtrail.data import json_tables, tables, workbook
from benchtrail.provenance.bundle import archive

LIMIT = 32 << 20


@pytest.fixture
def peak():
    """Gives the most memory that was held since it was last asked."""

    def since_last():
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        return most

    tracemalloc.start()
    yield since_last
    tracemalloc.stop()


def written(path, head, megabyte):
    with path.open("w") as file:
        file.writelines([head, *[megabyte] * ((LIMIT >> 20) + 2)])
    return path


def test_a_long_line(tmp_path, monkeypatch, peak):
    monkeypatch.setattr(tables, "MOST_LINE", LIMIT)
    path = written(tmp_path / "big.csv", "id\r1\r", "x" * (1 << 20))
    (fault,) = tables.read_table(path, "big.csv")
    assert "big.csv:3: the line is over the limit of 32 MB" in str(fault) and peak() < LIMIT / 2


def test_a_json_document(tmp_path, monkeypatch, peak):
    monkeypatch.setattr(json_tables, "MOST_DOCUMENT", LIMIT)
    path = written(tmp_path / "big.json", "[\n", '{"id": 1234567},\n' * (1 << 16))
    (fault,) = tables.read_table(path, "big.json")
    assert "over the limit of 32 MB for one JSON document" in str(fault) and peak() < LIMIT


def test_inspects_log(tmp_path, monkeypatch, peak):
    monkeypatch.setattr(inspect_ai, "MOST_BYTES", LIMIT)
    path = written(tmp_path / "log.json", '{"version": 2, "status": "', "x" * (1 << 20))
    (fault,) = inspect_ai.samples(path)
    assert "over the limit" in str(fault) and peak() < LIMIT / 2


def test_a_workbooks_rows(tmp_path, peak):
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", "<row><c/></row>" * (workbook.MOST_ROWS + 1))
    peak()
    (fault,) = tables.read_table(tmp_path / "big.xlsx", "big.xlsx")
    assert "over the limit of 1,048,576 rows" in str(fault) and peak() < LIMIT / 2


def test_a_line_in_a_bundle(tmp_path, monkeypatch, peak):
    monkeypatch.setattr(archive, "MOST_LINE_BYTES", LIMIT // 4)
    with zipfile.ZipFile(tmp_path / "big.zip", "w") as bundle:
        bundle.writestr("results/responses/b/m.jsonl", "{}\n" + "0," * (LIMIT // 4))
    peak()
    with pytest.raises(BenchtrailError, match=r"m\.jsonl has a line over the limit of 8 MB"):
        archive.unpack(tmp_path / "big.zip", tmp_path)
    assert peak() < LIMIT / 4


@pytest.mark.parametrize("name", ["results/summary.csv", "results/scores/b/m.jsonl"])
def test_the_rows_in_a_bundle(tmp_path, peak, name):
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr(name, "a,b,c,d,e,1\n" * (archive.MOST_ROWS + 1))
    (folder := tmp_path / "unpacked").mkdir()
    peak()
    with pytest.raises(BenchtrailError, match=f"{name} is over the limit of 1,000,000 rows"):
        archive.unpack(tmp_path / "big.zip", folder)
    assert peak() < LIMIT / 2 and not any(folder.iterdir())


def test_no_bundle_is_written_that_would_be_refused(tmp_path, monkeypatch):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_bytes(b" " * ((1 << 20) + 1))
    archive.write(tmp_path / "big.zip", tmp_path, ["config/config.yaml"])
    monkeypatch.setattr(archive, "MOST_WHOLE_BYTES", 1 << 20)
    with pytest.raises(BenchtrailError, match=r"refused: config/config\.yaml is over the limit"):
        archive.unpack(tmp_path / "big.zip", tmp_path)
    with pytest.raises(BenchtrailError, match="No bundle was written"):
        archive.write(tmp_path / "other.zip", tmp_path, ["config/config.yaml"])
