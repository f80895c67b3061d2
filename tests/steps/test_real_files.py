"""The files that VLMEvalKit saved for VILA-8B, and the figures that it printed for them."""

import json
import random
import re

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from benchtrail import BenchtrailError
from benchtrail.benchmarks.catalogue.rules import RULES
from benchtrail.benchmarks.catalogue.rules.rule import Item

from support import REAL
from support.workspace import picture

FOLDER = REAL / "vlmevalkit"
MMSTAR = FOLDER / "vila_8b_MMStar_openai_result.xlsx"
CHARTQA = FOLDER / "vila_8b_ChartQA_TEST.xlsx"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="VLMEvalKit's files are not here")


def rows_of(path):
    header, *rows = openpyxl.load_workbook(path, read_only=True).active.values
    return [dict(zip(header, row, strict=False)) for row in rows]


def imported(ws, name, task, release, saved):
    """Gives the way in which the rows were matched."""
    ws.write("release/0.png", picture(0))
    table = pa.Table.from_pylist([row | {"image": "0.png"} for row in release])
    parquet.write_table(table, ws / f"release/{task}.parquet")
    models = {"vila": {"predictions": {f"{name}/{task}": str(saved)}}}
    ws.configure(benchmarks={name: {"source": "release"}}, models=models).evaluate()
    receipt = json.loads((ws / f"results/receipts/infer/{name}/vila.json").read_text())
    return receipt["facts"]["matched_by"][task]


def mmstar():
    def question(row):
        options = (f"{letter}: {row[letter]}" for letter in "ABCD" if row[letter] is not None)
        return f"{row['question']}\nOptions: {', '.join(options)}"

    kept = ("index", "answer", "category", "l2_category")
    return [{name: r[name] for name in kept} | {"question": question(r)} for r in rows_of(MMSTAR)]


def chartqa():
    return [
        {"question": row["question"], "answer": str(row["answer"]), "type": row["split"]}
        for row in rows_of(CHARTQA)
    ]


def test_mmstar_has_its_options_in_columns(ws):
    assert imported(ws, "mmstar", "val", mmstar(), MMSTAR) == "id"
    assert round(ws.value(metric="imported_accuracy"), 2) == 41.67
    (gap,) = ws.benchtrail("compare", "vila", "vila", "--json")["gaps"]
    assert gap["graded_differently"]["points"] == pytest.approx(gap["first"] - ws.value(), abs=1e-3)


def test_chartqa_is_numbered_from_1(ws):
    assert imported(ws, "chartqa", "test", chartqa(), CHARTQA) == "position, counted from 1"
    assert ws.value() == pytest.approx(50.88, abs=0.5)


def test_the_gap_names_each_sample_that_vlmevalkit_grades_otherwise_on_chartqa(ws):
    """Its file has no verdicts, so they are made here by its rule: any item of a reference such
    as [2014, 2016] will do, and the 5% are of the reply's number, not of the reference's."""

    def hit(row):
        reference, reply = str(row["answer"]), str(row["prediction"])
        items = reference[1:-1].split(", ") if re.fullmatch(r"\[[\d., ]+\]", reference) else []
        swapped = Item([reply.strip()], [], {})
        return max(int(RULES["chartqa"].score(swapped, one).score) for one in items or [reference])

    saved = ws.write_lines("graded.jsonl", [row | {"hit": hit(row)} for row in rows_of(CHARTQA)])
    imported(ws, "chartqa", "test", chartqa(), saved)
    (gap,) = ws.benchtrail("compare", "vila", "vila", "--json")["gaps"]
    assert (gap["first"], gap["second"]) == (50.88, 50.56)
    assert gap["graded_differently"]["points"] == 0.32
    assert len(gap["graded_differently"]["samples"]) == 12


def test_ocrbench_has_references_that_end_in_a_line_break(ws):
    release = [
        {"question": row["question"], "dataset": row["dataset_name"], "question_type": row["type"]}
        | {"answer": row["answers"] if isinstance(row["answers"], list) else [row["answers"]]}
        for row in json.loads((FOLDER / "OCRBench.json").read_text())
    ]
    assert imported(ws, "ocrbench", "test", release, FOLDER / "vila_8b_OCRBench.xlsx") == "position"
    assert ws.value() == 43.8


def test_a_release_with_other_references_is_refused(ws):
    rng = random.Random(0)
    release = [row | {"answer": rng.choice("ABCD")} for row in mmstar()]
    with pytest.raises(BenchtrailError, match="made from this release"):
        imported(ws, "mmstar", "val", release, MMSTAR)


def test_another_benchmarks_file_is_refused(ws):
    with pytest.raises(BenchtrailError, match="made from this release"):
        imported(ws, "chartqa", "test", chartqa(), MMSTAR)
