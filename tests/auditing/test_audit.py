import json
import os
import random
import shutil

import pytest

from benchtrail.core import files
from benchtrail.core.hashing import hash_file
from benchtrail.provenance import receipts


def findings(ws, status=1):
    return {
        found["file"]: found
        for found in ws.benchtrail("audit", "--json", status=status)["findings"]
    }


def forge(ws, path, old, new):
    """Edit a file, and make every receipt agree with the edit."""
    before = hash_file(ws / path)
    ws.edit(path, old, new)
    for receipt in (ws / "results/receipts").rglob("*.json"):
        forged = receipt.read_text().replace(before, hash_file(ws / path))
        receipt.write_bytes(receipts.encode(json.loads(forged)))


def test_an_honest_workspace_passes_and_is_left_as_it_was(ws):
    def state():
        return {name: (ws / name).stat().st_ctime_ns for name in files.names_under(ws.root)}

    before = state()
    assert "Every number follows" in ws.benchtrail("audit")
    assert state() == before


def test_any_altered_byte_in_any_file_is_named(ws):
    rng, names = random.Random(0), files.names_under(ws / "results")
    names = [
        n for n in names if not n.startswith("report/") and n not in ("README.md", ".gitignore")
    ]
    assert len(names) > 80
    for name in names:
        path = ws / "results" / name
        content, status = path.read_bytes(), path.stat()
        altered = bytearray(content or b" ")
        altered[rng.randrange(len(altered))] ^= rng.choice([1, 2, 32, 128])
        path.write_bytes(altered)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert f"results/{name}" in findings(ws)
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("path", "old", "new", "taints"),
    [
        ("scores/quiz/theirs.jsonl", '"score":0.0', '"score":1.0', ["quiz/theirs"]),
        ("samples/quiz.jsonl", '"answer":"1"', '"answer":"0"', ["quiz/m", "quiz/theirs"]),
        ("prompts/quiz.jsonl", "Q0?", "Q0? It is 1.", ["quiz/m", "quiz/theirs"]),
        ("responses/quiz/theirs.jsonl", '"response":"0"', '"response":"1"', ["quiz/theirs"]),
        ("responses/quiz/m.jsonl", '"key":"', '"key":"0', ["quiz/m"]),
        ("judgements/zerobench/m.jsonl", '"verdict":true', '"verdict":false', ["zerobench/m"]),
        (
            "summary.csv",
            "theirs,accuracy,50.",
            "theirs,accuracy,60.",
            ["quiz/theirs/test/all/accuracy"],
        ),
        (
            "leaderboard.md",
            "50.00",
            "60.00",
            ["armbench/m", "quiz/m", "quiz/theirs", "zerobench/m"],
        ),
    ],
)
def test_a_file_forged_together_with_its_receipts(ws, path, old, new, taints):
    forge(ws, f"results/{path}", old, new)
    assert findings(ws)[f"results/{path}"]["taints"] == taints


def test_a_stale_result_that_dvc_commit_blessed(ws):
    ws.config["models"]["m"]["params"] = {"temperature": 0.7}
    ws.edit("theirs.jsonl", '"response": 0', '"response": 1')
    ws.configure().call("dvc", "commit", "-f")
    found = findings(ws)
    assert "temperature 0 → 0.7" in found["results/responses/quiz/m.jsonl"]["problem"]
    assert "theirs.jsonl has changed" in found["results/responses/quiz/theirs.jsonl"]["problem"]


def test_files_that_were_not_pulled_are_unchecked_and_the_rest_is_still_checked(ws):
    shutil.rmtree(ws / "results/data")
    result = ws.benchtrail("audit", "--json", status=2)
    assert "results/data/quiz/benchtrail.sha256" in [
        missing["file"] for missing in result["unchecked"]
    ]
    forge(ws, "results/scores/quiz/m.jsonl", '"score":1.0', '"score":0.0')
    assert "results/scores/quiz/m.jsonl" in findings(ws)


def test_a_newer_format_is_refused(ws):
    ws.write("results/receipts/report.json", '{"format": 2, "seal": "other"}')
    for command in (["audit"], ["trace", "quiz", "m"]):
        assert "Upgrade benchtrail" in ws.benchtrail(*command, status=3)


def test_a_deleted_receipt_is_a_finding_and_a_stray_file_is_none(ws):
    ws.write("results/images/.DS_Store", "x")
    assert ws.benchtrail("audit")
    (ws / "results/receipts/report.json").unlink()
    assert list(findings(ws)) == ["results/receipts/report.json"]


def test_another_versions_leaderboard_may_differ_in_words_but_not_in_names(ws):
    receipt = json.loads((ws / "results/receipts/report.json").read_text())
    ws.write(
        "results/receipts/report.json",
        receipts.encode(receipt | {"code": {"benchtrail": "0", "digest": "older"}}),
    )
    forge(ws, "results/leaderboard.md", "Shares are", "All shares are")
    assert ws.benchtrail("audit")
    forge(ws, "results/leaderboard.md", "| theirs |", "| ours |")
    assert "results/leaderboard.md" in findings(ws)


def test_a_folder_that_git_keeps_only_in_part(ws):
    (ws / "quiz/1.png").unlink()
    assert "quiz/1.png has changed" in ws.benchtrail("audit", status=1)
    shutil.rmtree(ws / ".benchtrail")  # as in a clone
    (ws / "results/data/quiz/benchtrail.sha256").unlink()
    ws.evaluate()
    assert ws.benchtrail("audit")
    assert ws.call("git", "status", "--short", "results") == ""
