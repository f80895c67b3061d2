"""What earlier releases stored opens and, after `upgrade`, runs and buys nothing."""

import json
import re
import shutil

from support.workspace import serve_command


def changed(ws):
    """Every result up to the judgements that differs from the stored one, but for a receipt's code
    and new files."""

    def content(text, name):
        if "/receipts/" not in name:
            return text
        receipt = json.loads(text)
        receipt["facts"].pop("origins", None)  # which later releases add
        wrote = {path: sha for path, sha in receipt["wrote"].items() if ".questions" not in path}
        return receipt | {"code": 0, "seal": 0, "basis": 0, "wrote": wrote}

    return [
        name
        for name in ws.call("git", "diff", "--name-only", "stored", "--", "results").split()
        if not re.search(r"receipts/(score|report|page)|summary|metrics|leaderboard|README", name)
        and content(ws.call("git", "show", f"stored:{name}"), name)
        != content((ws / name).read_text(), name)
    ]


def steady(rows):
    """Without those that ZeroBench's judge decides since 0.3.0."""
    return [r for r in rows if r["benchmark"] != "overall" and not r["metric"].startswith("pass")]


def test_results_and_a_journal_alone(unpack):
    ws = unpack("0.1.0.tar.gz")
    assert "Every number follows" in ws.benchtrail("audit")
    assert "observation_2" in ws.benchtrail(
        "trace", "armbench", "m", "--task", "fine_grained_perception", "--sample", "0"
    )
    summary = ws.figures()
    for folder in ("responses", "judgements", "scores"):
        shutil.rmtree(ws / "results" / folder)
    ws.evaluate()  # from the stored journal: nothing listens at the stored address
    assert steady(ws.figures()) == steady(summary)


def test_after_an_upgrade_its_journal_gives_the_same_bytes(ws):
    assert "Every number follows" in ws.benchtrail("audit")
    ws.benchtrail("upgrade")
    summary = ws.figures()
    for folder in ("responses", "judgements", "scores"):
        shutil.rmtree(ws / "results" / folder)
    ws.call("dvc", "repro")
    assert changed(ws) == []  # the receipts hold the hash of every file
    lines = iter((ws / "results/leaderboard.md").read_text().splitlines())
    for stored in ws.call("git", "show", "stored:results/leaderboard.md").splitlines()[3:]:
        if stored.startswith("## ZeroBench"):  # which is last, and has pass@k
            break
        if stored.startswith("| ") and not stored.startswith("| Model"):  # a row may only gain
            assert any(line.startswith(stored) for line in lines), stored
    assert steady(ws.figures()) == steady(summary)
    assert "Every number follows" in ws.benchtrail("audit")


def test_after_an_upgrade_it_asks_new_models(ws, endpoint):
    ws.benchtrail("upgrade")
    endpoint.answer = "VERDICT: yes"
    ws.configure(
        benchmarks={"judged": ws.config["benchmarks"]["judged"]},
        models={
            "new": endpoint.model(),
            "split": {"model": "s", "serve": serve_command(ws / "notes"), "shards": 2},
        },
        judges={
            "judge": endpoint.model("judge"),
            "unused": endpoint.model(api_key_env="UNSET_KEY"),
        },
    ).snakemake()
    assert (ws.value(model="new"), ws.value(model="split")) == (100, 100)
    assert (len(endpoint.seen), (ws / "notes").read_text().count("request")) == (3 + 6, 3)


def test_what_0_2_0_stored_audits_clean_and_gives_the_same_numbers(unpack):
    """It has a judge, an extractor, controls, errata, labels, imports, an episode and a sweep."""
    ws = unpack("0.2.0.tar.xz")
    stored = ws.summary()
    assert "Every number follows" in ws.benchtrail("audit")
    assert "Every number follows" in ws.benchtrail("audit", "board.zip")
    assert ws.benchtrail("audit", "withheld.zip", "--json", status=2)["findings"] == []
    ws.benchtrail("upgrade")
    assert "It got 0 new replies" in ws.call("snakemake", "--cores", "8", "--forceall")
    assert steady(ws.summary()) == steady(stored)
    assert ws.value(benchmark="zerobench", task="zerobench", model="ours", metric="pass@3") == 100
    assert len(ws.summary()) == len(stored)
    assert "Every number follows" in ws.benchtrail("audit")
    changes = ws.benchtrail("diff", "board.zip", "--json")["changes"]
    reasons = {"overall": "counts by judge", "zerobench": "the scorer changed"}
    assert all(reasons[c["benchmark"]] in str(c["reasons"]) for c in changes)


def test_what_0_3_0_stored_audits_clean_and_follows_from_its_journal(unpack):
    """It has an agent, an adapter, tools, shots, named values, reducers and a reported number."""
    ws = unpack("0.3.0.tar.xz")
    stored = ws.figures()
    for revision in ([], ["board.zip"]):
        assert "Every number follows" in ws.benchtrail("audit", *revision)
    ws.benchtrail("upgrade")
    for folder in ("responses", "scores"):
        shutil.rmtree(ws / "results" / folder)
    ws.evaluate()  # nothing listens at the stored address
    assert ws.figures() == stored
