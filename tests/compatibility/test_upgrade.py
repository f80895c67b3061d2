"""`benchtrail upgrade`, on the workspace that 0.1.0 made."""

import json

import pytest

from benchtrail import __version__
from benchtrail.hashing import hash_file
from benchtrail.workflow import upgrade, workspace

from support import ROOT

ADVICE = "Run `benchtrail upgrade`"


def one_new_model(ws, endpoint):
    benchmarks = {"quiz": ws.config["benchmarks"]["quiz"]}
    return ws.configure(benchmarks=benchmarks, models={"new": endpoint.model()}, judges={})


def test_the_released_hashes_are_those_of_the_stored_workspace(ws):
    released = json.loads(upgrade.RELEASED.read_bytes())
    assert all(hash_file(ws / name) in hashes for name, hashes in released.items())


@pytest.mark.slow
def test_unedited_files_become_those_of_a_new_workspace(ws):
    stored = ws.figures()
    assert ws.snakemake("--dry-run").count(ADVICE) == 1
    ws.write("rules/data.smk", (ws / "rules/data.smk").read_bytes().replace(b"\n", b"\r\n"))
    ws.write("config/prompts/nmr.txt", "Mine: {question}")
    assert "Removed scripts/infer_shard.py" in ws.benchtrail("upgrade")
    shipped = workspace.starter_files()
    lacking = [name for name in shipped if not (ws / name).exists()]
    assert all(name.startswith("config/prompts/") for name in lacking)  # the shipped ones serve
    differing = [n for n in shipped if n not in lacking and (ws / n).read_bytes() != shipped[n]]
    assert differing == ["requirements.txt", "config/config.yaml", "config/prompts/nmr.txt"]
    assert shipped["requirements.txt"].endswith((ws / "requirements.txt").read_bytes())  # the pin
    assert __version__ in (ws / "requirements.txt").read_text()
    assert "up to date" in ws.benchtrail("upgrade")
    ws.call("git", "checkout", "config/prompts")
    assert ADVICE not in ws.snakemake()  # nothing listens at the stored address
    assert (ws.figures(), ws.call("git", "diff", "--", "results/costs.csv")) == (stored, "")
    assert ws.benchtrail("audit")


def test_the_readme_of_a_clone_is_no_edit(ws):
    ws.benchtrail("upgrade")
    ws.write("config/README.md", (ROOT / "config/README.md").read_bytes())
    assert "up to date" in ws.benchtrail("upgrade")


@pytest.mark.parametrize("name", ["inference", "common", "results"])
@pytest.mark.slow
def test_an_edited_file_is_kept_and_works_with_the_new_ones(ws, endpoint, name):
    path = f"rules/{name}.smk"
    mine = ws.write(path, "# Mine.\n" + (ws / path).read_text()).read_bytes()
    said = ws.benchtrail("upgrade")
    assert f"Kept {path}" in said and "\n-# Mine.\n" in said
    assert (ws / path).read_bytes() == mine
    assert (ws / "scripts/infer_shard.py").exists() == (name == "inference")
    one_new_model(ws, endpoint).snakemake()
    assert (ws.value(), len(endpoint.seen)) == (100, 3)
    (ws / path).unlink()
    assert f"Wrote {path}" in ws.benchtrail("upgrade")
