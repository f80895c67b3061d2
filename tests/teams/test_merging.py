"""Two branches, and a third person who merges them."""

import re
import shutil

import pytest

from support import ROOT

PASSES = "Every number follows"


@pytest.fixture
def branches(team, endpoint):
    """Each adds a model. Gives the config with both."""
    first, merged = team.first, {"m": endpoint.model()}
    first.publish(benchmarks=first.quiz(), models=merged.copy())
    for name in "ab":
        (member := team.join()).git("checkout", "-q", "-b", name)
        merged[name] = endpoint.model(name)
        member.publish(models={"m": merged["m"], name: merged[name]})
    assert len(endpoint.take()) == 9
    return first.config | {"models": merged}


def recipe(side):
    page = (ROOT / "docs/teams.md").read_text().partition("## Merging")[2]
    return re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].replace("--ours", f"--{side}")


def conflicted(team, config):
    third = team.join()
    third.git("merge", "-q", "origin/a")
    third.git("merge", "origin/b", status=1)
    return third.configure(**config)


@pytest.mark.parametrize("side", ["ours", "theirs"])
@pytest.mark.slow
def test_the_docs_recipe_buys_nothing(team, branches, endpoint, side):
    third = conflicted(team, branches)
    third.call("bash", "-euc", recipe(side))
    assert ({row["model"] for row in third.summary()}, endpoint.take()) == ({"a", "b", "m"}, [])
    assert third.git("status", "--short") == ""
    third.git("push", "-q", "origin", "HEAD")
    assert PASSES in team.join().benchtrail("audit")


@pytest.mark.parametrize("side", ["ours", "theirs"])
@pytest.mark.slow
def test_the_recipe_takes_a_receipt_that_one_side_deleted(team, endpoint, side):
    first, both = team.first, {"m": endpoint.model(), "n": endpoint.model("n")}
    first.publish(benchmarks=first.quiz(), models=both)
    (other := team.join()).git("checkout", "-q", "-b", "other")
    other.edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "2"')
    other.publish()
    first.publish(models={"m": both["m"]})
    endpoint.take()
    (third := team.join()).git("merge", "origin/other", status=1)
    third.configure(models=both).call("bash", "-euc", recipe(side))
    assert (third.value(model="n"), endpoint.take()) == (66.6667, [])


@pytest.mark.parametrize("committed", [False, True])
def test_conflict_markers_get_advice_that_works(team, branches, endpoint, committed):
    third = conflicted(team, branches)
    if committed:
        third.commit()
    said = third.snakemake(status=1)
    advice = said[said.index("These generated") :].strip()
    assert "`dvc pull && dvc repro`" in advice and "dvc.lock" in advice
    for command in (["plan"], ["trace", "quiz", "m"], ["diff", "HEAD"]):
        assert advice in third.benchtrail(*command, status=3)
    assert advice in third.call("benchtrail", "audit", status=1)
    third.call("sh", "-c", advice.splitlines()[-1])
    third.pull().evaluate()
    assert (len({row["model"] for row in third.summary()}), endpoint.take()) == (3, [])


def test_data_and_predictions_that_only_the_other_side_has(team, endpoint):
    first = team.first
    first.write(".gitignore", (first / ".gitignore").read_text() + "/private\n")
    first.publish(benchmarks=first.quiz(), models={"m": endpoint.model()})
    theirs = team.join()
    theirs.git("checkout", "-q", "-b", "private")
    shutil.copytree(theirs / "quiz", theirs / "private")
    theirs.edit("private/questions.jsonl", "Q0?", "Secret?")
    theirs.write_lines("private/p.jsonl", [{"sample_id": f"q{n}", "response": 1} for n in range(3)])
    theirs.config["benchmarks"]["own"] = theirs.config["benchmarks"]["quiz"] | {"source": "private"}
    theirs.config["models"]["p"] = {"predictions": {"own/test": "private/p.jsonl"}}
    theirs.publish()
    first.publish(report={"title": "Ours"})
    endpoint.take()
    third = team.join().merge("origin/private", "ours", theirs.config).pull()
    assert not (third / "results/data/own").exists()
    third.snakemake()
    assert (third.summary(), endpoint.take()) == (theirs.summary(), [])
    assert PASSES in third.benchtrail("audit")
