"""`benchtrail upgrade`, on the workspaces that 0.1.0 and 0.2.0 made."""

import shutil

import pytest

from benchtrail import __version__
from benchtrail.core import files
from benchtrail.workflow import workspace

from support import ROOT

each_release = pytest.mark.parametrize("archive", ["0.1.0-with-workflow.tar.xz", "0.2.0.tar.xz"])
OWN_RULE = 'rule mine:\n    output: touch("mine.txt")\n'


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files.names_under(folder)}


@each_release
def test_copied_rules_stop_before_anything_is_sent_or_deleted(unpack, archive, endpoint):
    ws = unpack(archive)
    ws.config["models"]["new"] = endpoint.model()
    before = contents(ws / "results")
    assert "Run `benchtrail upgrade`" in ws.configure().snakemake("--forceall", status=1)
    assert contents(ws / "results") == before and not endpoint.seen


@each_release
def test_unedited_files_become_those_of_a_new_workspace(unpack, archive):
    ws = unpack(archive)
    ws.write("rules/data.smk", (ws / "rules/data.smk").read_bytes().replace(b"\n", b"\r\n"))
    ws.write("config/prompts/nmr.txt", "Mine: {question}")
    config, results = contents(ws / "config"), contents(ws / "results/receipts")
    said = ws.benchtrail("upgrade")
    assert "Removed rules/data.smk" in said and "edited" not in said
    assert not any((ws / folder).exists() for folder in ("rules", "scripts", "before-upgrade"))
    for name, shipped in workspace.starter_files().items():
        if name.startswith(("config/prompts/", "config/config.yaml")):
            name = name.removeprefix("config/")
            assert contents(ws / "config").get(name) == config.get(name)
        elif name != "requirements.txt":
            assert (ws / name).read_bytes() == shipped, name
    assert (ws / "requirements.txt").read_text().endswith(f"benchtrail=={__version__}\n")
    assert contents(ws / "results/receipts") == results
    upgraded = contents(ws.root)
    assert "up to date" in ws.benchtrail("upgrade") and contents(ws.root) == upgraded


def test_no_edit_is_lost_and_each_gets_its_advice(ws):
    moved = ("Snakefile", "rules/results.smk", "scripts/score.py")
    kept = "profiles/slurm/config.yaml"
    mine = {
        name: ws.write(name, "# Mine.\n" + (ws / name).read_text()).read_bytes()
        for name in (*moved, kept, "profiles/default/config.yaml", "dvc.yaml")
    }
    ws.write("rules/mine.smk", OWN_RULE)
    ws.write("scripts/mine.py", "print()")
    ws.write("before-upgrade/Snakefile", "From another time.")
    said = ws.benchtrail("upgrade")
    assert contents(ws / "before-upgrade") == {
        "Snakefile": b"From another time.",
        "Snakefile.newer": mine["Snakefile"],
        "rules/results.smk": mine["rules/results.smk"],
        "scripts/score.py": mine["scripts/score.py"],
    }
    assert all(f"Moved {name}, which you have edited" in said for name in moved)
    assert all((ws / name).read_bytes() == mine[name] for name in mine.keys() - moved)
    assert f"Kept {kept}" in said and "\n+      - results/models.csv" in said
    assert "Kept profiles/default" not in said  # no release has changed it
    assert 'add `include: "rules/mine.smk"`' in said and (ws / "scripts/mine.py").exists()

    ws.write("Snakefile", (ws / "Snakefile").read_text() + 'include: "rules/mine.smk"\n')
    ws.write("scripts/report.py", "# A name that is now free.")
    assert "up to date" in ws.benchtrail("upgrade") and (ws / "scripts/report.py").exists()
    ws.call("snakemake", "-c1", "mine")
    assert (ws / "mine.txt").exists()


def test_an_upgrade_that_was_cut_short_goes_on(ws):
    ws.write("Snakefile", workspace.SNAKEFILE + OWN_RULE.encode())
    (ws / "rules/data.smk").unlink()
    assert "Removed rules/common.smk" in ws.benchtrail("upgrade")
    assert OWN_RULE in (ws / "Snakefile").read_text() and not (ws / "rules").exists()


def test_a_clone_of_benchtrail_is_left_alone(ws):
    ws.write("src/benchtrail/__init__.py", "")
    shutil.copytree(ROOT / "rules", ws / "rules", dirs_exist_ok=True)
    before = contents(ws.root)
    assert "up to date" in ws.benchtrail("upgrade")
    assert contents(ws.root) == before


def test_another_projects_workflow_is_left_alone(ws):
    ws.write("Snakefile", 'include: "rules/common.smk"\n')
    ws.write("rules/common.smk", OWN_RULE)
    before = contents(ws.root)
    assert "does not use benchtrail" in ws.benchtrail("upgrade", status=3)
    assert contents(ws.root) == before


def test_own_files_with_the_names_of_old_copies_stay(ws):
    ws.benchtrail("upgrade")
    ws.write("rules/common.smk", "# Unlike benchtrail.workflow, this is mine.\n")
    ws.write("scripts/report.py", "print('mine')\n")
    before = contents(ws.root)
    assert "up to date" in ws.benchtrail("upgrade") and contents(ws.root) == before


def test_a_linked_folder_of_scripts_is_left_to_those_who_share_it(ws, tmp_path):
    shared = shutil.move(ws / "scripts", tmp_path / "shared-scripts")
    (ws / "scripts").symlink_to(shared)
    before = contents(shared)
    ws.benchtrail("upgrade")
    assert contents(shared) == before
