import json
import random
import shutil
import subprocess
import zipfile

import pytest
import yaml
from huggingface_hub import parse_eval_result_entries

import benchtrail
from benchtrail.core.hashing import sha256
from benchtrail.provenance import receipts
from benchtrail.provenance.bundle import archive, statement

from support.endpoint import completion, error
from support.grading import graded, save
from support.workspace import Workspace


def members(path):
    with zipfile.ZipFile(path) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, member in content.items():
            opened.writestr(name, member)


def restated(content):
    """As a forger would make the statement fit."""
    about = statement.decode(content[statement.NAME]).predicate
    hashes = {name: sha256(c) for name, c in content.items() if not name.startswith("statement")}
    return content | {statement.NAME: statement.Statement(hashes, about).encode()}


def key_of(ws, name):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", ws / name], check=True)
    ws.write(f"{name}.allowed", f"{name} {(ws / f'{name}.pub').read_text()}")
    return str(ws / name)


@pytest.fixture
def stranger(tmp_path):
    (tmp_path / "stranger").mkdir()
    return Workspace(tmp_path / "stranger")


def test_a_bundle_is_reproducible_and_serves_a_stranger(ws, stranger):
    ws.benchtrail(
        "bundle", "-o", str(stranger / "a.zip"), "--sign", key := key_of(stranger, "ours")
    )
    ws.commit()
    ws.benchtrail("bundle", "-o", str(stranger / "b.zip"), "--sign", key)
    assert (stranger / "a.zip").read_bytes() == (stranger / "b.zip").read_bytes()
    audited = stranger.benchtrail("audit", "a.zip", "--signers", "ours.allowed", "--json")
    assert audited["signers"] == ["ours"]
    assert audited["jobs_recomputed"] == ws.benchtrail("audit", "--json")["jobs_recomputed"]
    key_of(stranger, "other")
    assert "does not allow" in stranger.benchtrail(
        "audit", "a.zip", "--signers", "other.allowed", status=1
    )
    assert benchtrail.load(stranger / "a.zip").samples.equals(benchtrail.load(ws.root).samples)
    assert "Q1?" in stranger.benchtrail("trace", "quiz", "m", "--sample", "q1", "--rev", "a.zip")
    assert ws.benchtrail("diff", "v1", str(stranger / "a.zip"), "--json")["changes"] == []
    assert "no model 'x'" in stranger.benchtrail("compare", "m", "x", "--bundle", "a.zip", status=3)


@pytest.mark.slow
def test_any_one_member_that_is_altered_added_or_removed_is_named(ws, stranger):
    ws.benchtrail("bundle", "-o", "whole.zip", "--sign", key_of(stranger, "ours"))
    whole, rng = members(ws / "whole.zip"), random.Random(18)
    for name in whole:
        flipped = bytearray(whole[name] or b"\0")
        flipped[rng.randrange(len(flipped))] ^= 1 << rng.randrange(8)
        added = f"{name.rpartition('/')[0] or 'results'}/{rng.getrandbits(32):x}"
        for named, content in (
            (name, whole | {name: bytes(flipped)}),
            (name, {other: member for other, member in whole.items() if other != name}),
            (added, whole | {added: b"1"}),
        ):
            zipped(stranger / "changed.zip", content)
            findings = stranger.benchtrail("audit", "changed.zip", "--json", status=1)["findings"]
            assert [finding["file"] for finding in findings] == [named]


def test_a_forged_statement_does_not_hide_a_forged_score(ws, stranger):
    ws.benchtrail("bundle", "-o", "whole.zip")
    content, path = members(ws / "whole.zip"), "results/scores/quiz/theirs.jsonl"
    forged = content[path].replace(b'"score":0.0', b'"score":1.0')
    receipt = json.loads(content[name := "results/receipts/score/quiz/theirs.json"])
    receipt["wrote"][path] = sha256(forged)
    zipped(stranger / "f.zip", restated(content | {path: forged, name: receipts.encode(receipt)}))
    assert "does not follow from the stored replies" in stranger.benchtrail(
        "audit", "f.zip", status=1
    )
    key_of(stranger, "ours")
    said = stranger.benchtrail(
        "audit", str(ws / "whole.zip"), "--signers", "ours.allowed", status=1
    )
    assert "nobody signed" in said


def test_a_bundle_runs_nothing_writes_nowhere_and_is_refused_past_its_limits(
    ws, stranger, monkeypatch
):
    ws.benchtrail("bundle", "-o", "whole.zip")
    whole, canary = members(ws / "whole.zip"), stranger / "canary"
    config = json.loads(whole["config/config.yaml"])
    config["models"]["m"] = {"model": "m", "serve": f"touch {canary} {{port}}"}
    for name, member in {
        "config/config.yaml": json.dumps(config).encode(),
        f"results/{'../' * 12}{canary}": b"",
        str(canary): b"",
    }.items():
        zipped(stranger / "bad.zip", restated(whole | {name: member}))
        assert name in stranger.benchtrail("audit", "bad.zip", status=1)
    assert not canary.exists()
    zipped(stranger / "bomb.zip", {"results/zeros": bytes(60 << 20)})
    assert "100 times its size" in stranger.benchtrail("audit", "bomb.zip", status=3)
    stranger.write("cut.zip", (ws / "whole.zip").read_bytes()[:5000])
    assert "cut short" in stranger.benchtrail("audit", "cut.zip", status=3)
    monkeypatch.setattr(archive, "MOST_MEMBERS", 5)
    assert "limit of 5 files" in stranger.benchtrail("audit", str(ws / "whole.zip"), status=3)


@pytest.fixture
def private(empty_workspace, tmp_path, endpoint, monkeypatch):
    """Controls, errata and labels, with secrets wherever they can get."""
    ws = empty_workspace.copy(tmp_path / "private")
    monkeypatch.setenv("OUR_KEY", "sk-very-secret-key")

    def answer(seen):
        if seen.body["model"] == "j":
            return "VERDICT: yes"
        if "Riddle 3" in seen.text and seen.body["model"] == "plain":
            return error(400, f"{endpoint.url} cannot read this image")
        return completion("Musing. Answer: zebra", model="/srv/secret-disk/weights.gguf")

    endpoint.answer = answer
    rows = [
        {"id": n, "question": f"Riddle {n}?", "answer": "zebra", "options": ["zebra", "okapi"]}
        for n in range(6)
    ]
    table = {"type": "custom", "source": str(ws.write_lines("secret-data/q.jsonl", rows))}
    table |= {"text_only": True, "prompt": "{question}\n{options}\nBe brief."}
    ws.write("errata.csv", "sample_id,answer,reason\n1,okapi,It is an okapi\n")
    benchmarks = {
        "quiz": table | {"scorer": "choice", "controls": ["rotate"], "errata": "errata.csv"},
        "open": table | {"scorer": "judge", "judge": "j"},
    }
    models = {"m": endpoint.model("plain", api_key_env="OUR_KEY", on_failure="count_wrong")}
    ws.configure(benchmarks=benchmarks, models=models, judges={"j": endpoint.model("j")}).evaluate()
    ws.benchtrail("label", "open", "m", "-o", "labels.csv")
    save(ws / "labels.csv", graded(ws / "labels.csv"))
    ws.config["benchmarks"]["open"]["labels"] = "labels.csv"
    ws.configure().evaluate()
    return ws


def test_no_key_address_or_path_goes_into_a_bundle(private, endpoint, stranger):
    def leaks():
        private.benchtrail("bundle", "-o", str(stranger / "b.zip"))
        every = b"".join(members(stranger / "b.zip").values()).decode()
        secrets = ("secret", "127.0.0.1", str(private.root), "OUR_KEY")
        return [secret for secret in secrets if secret in every]

    assert leaks() == []
    assert "Every number follows" in stranger.benchtrail("audit", "b.zip")
    private.config["models"]["local"] = endpoint.model("/srv/secret-disk/step_100")
    private.configure().evaluate()
    assert leaks() == []
    unchecked = stranger.benchtrail("audit", "b.zip", "--json", status=2)["unchecked"]
    assert all("responses/" in each["file"] and "/local." in each["file"] for each in unchecked)
    assert benchtrail.load(stranger / "b.zip").summary.equals(benchtrail.load(private.root).summary)


def test_a_withheld_bundle_has_the_figures_and_no_content(private, stranger):
    private.benchtrail("bundle", "-o", str(stranger / "b.zip"), "--withhold")
    content = members(stranger / "b.zip")
    every = b"".join(content.values()).decode()
    assert not [
        word for word in ("Riddle", "zebra", "okapi", "Musing", '"chosen":"A"') if word in every
    ]
    audited = stranger.benchtrail("audit", "b.zip", "--json", status=2)
    assert (audited["findings"], audited["jobs_recomputed"]) == ([], 1)
    said = stranger.benchtrail("trace", "quiz", "m", "--sample", "1", "--rev", "b.zip", status=3)
    assert "withholds" in said

    path = "results/scores/quiz/m.jsonl"
    forged = content[path].replace(b'"score":1.0', b'"score":0.0', 1)
    zipped(stranger / "f.zip", restated(content | {path: forged}))
    assert "summary.csv does not follow" in stranger.benchtrail("audit", "f.zip", status=1)


def test_stale_results_make_no_bundle(ws):
    ws.edit("quiz/questions.jsonl", "Q0?", "Other?")
    assert "not those of the present config" in ws.benchtrail("bundle", "-o", "b.zip", status=3)
    assert not (ws / "b.zip").exists()


def test_exports_honour_publish_and_leave_sample_data_off_the_hub(ws):
    ws.benchtrail("export", "quiz", "m", "--format", "eee", "-o", "out")
    whole, samples = sorted(ws.root.glob("out/data/quiz/unknown/m/*"))
    (result,) = json.loads(whole.read_text())["evaluation_results"]
    assert result["score_details"]["score"] == ws.value(benchmark="quiz", model="m")
    assert samples.read_text().count("\n") == 8
    ws.configure(report={"publish": True}).benchtrail(
        "export", "--format", "eee", "-o", "published"
    )
    assert {path.suffix for path in ws.root.glob("published/data/*/*/*/*")} == {".json"}
    assert "whole cells" in ws.benchtrail("export", "--format", "eee", "--task", "test", status=3)
    assert "nothing to export" in ws.benchtrail("export", "--format", "hub", status=3)

    benchmarks = {"zerobench": {"source": "release", "limit": 2}}
    ws.call("cp", "-r", "results/data/zerobench", "release")
    ws.configure(benchmarks=benchmarks, models={"m": ws.config["models"]["m"]}).evaluate()
    ws.benchtrail("export", "zerobench", "m", "--format", "hub", "-o", "repo")
    written = yaml.safe_load((ws / "repo/.eval_results/zerobench.yaml").read_text())
    main, _ = parse_eval_result_entries(written)
    assert (main.dataset_id, main.task_id) == ("jonathan-roberts1/zerobench", "zerobench")
    assert main.value == ws.value(task="zerobench") and "limited to 2 of 4" in main.notes


def test_a_reviewer_asks_one_model_of_a_sweep_again(ws, serve, tmp_path):
    sweep = serve("Answer: 1").model("step-{step}", matrix={"step": [1, 2]})
    ws.configure(benchmarks=ws.quiz(), models={"ckpt": sweep}).evaluate()
    ws.benchtrail("bundle", "-o", str(bundle := tmp_path / "board.zip"))
    reviewer, own = Workspace(tmp_path / "review"), serve("Answer: 2")
    shutil.unpack_archive(bundle, reviewer.root)
    assert "benchtrail init ." in (reviewer / "results/README.md").read_text()
    reviewer.benchtrail("init", ".")
    assert reviewer.benchtrail("plan", "--json")["to_send"] == 6
    config = json.loads((reviewer / "config/config.yaml").read_text())
    model = config["models"]["ckpt-2"] | {"base_url": own.model()["base_url"]}
    reviewer.configure(**config | {"models": {"ckpt-2": model}}).snakemake()
    (change,) = reviewer.benchtrail("diff", str(bundle), "--json")["changes"]
    assert (change["model"], change["new"], len(own.seen)) == ("ckpt-2", 0, 3)
