"""What the tests share: the cases, scripted servers and a workspace to run in."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REAL = ROOT.parent / "shared" / "real"
needs_real_data = pytest.mark.skipif(not REAL.is_dir(), reason="the authors' data is not here")


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().split(b"\n") if line]


def cases(name):
    return read_lines(ROOT / "tests" / "cases" / f"{name}.jsonl")


def each_case(name):
    return pytest.mark.parametrize("case", cases(name), ids=lambda case: case["id"])
