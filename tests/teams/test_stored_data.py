"""A failed step loses nothing, and what has left the config is consistent or gone."""

import shutil

import pytest

from benchtrail.core import files
from benchtrail.core.errors import BenchtrailError

from support.workspace import picture

PASSES = "Every number follows"


def state(folder):
    return {name: (folder / name).read_bytes() for name in files.names_under(folder)}


@pytest.fixture
def author(team, endpoint):
    """Git keeps the table, and only DVC the images."""
    first = team.first
    first.write("quiz/.gitignore", "*.png\n")
    first.publish(benchmarks=first.quiz(5), models={"m": endpoint.model()})
    endpoint.take()
    return first


def test_a_colleague_without_the_images_corrects_a_reference(team, author, endpoint):
    clone = team.join()
    clone.edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "2"')
    clone.snakemake()
    assert (clone.value(), endpoint.take()) == (80, [])
    for limit in (1, 5):
        clone.config["benchmarks"]["quiz"]["limit"] = limit
        clone.configure().evaluate()
    assert (clone.value(), clone.evaluate(), endpoint.take()) == (80, [], [])
    assert PASSES in clone.benchtrail("audit")


def test_an_image_that_only_a_colleague_added(team, author, endpoint):
    clone = team.join()
    clone.quiz(6)
    clone.publish()
    author.git("pull", "-q", "origin", "main")
    author.pull().edit("quiz/questions.jsonl", '"answer": "1"', '"answer": "2"')
    author.evaluate()
    assert (author.value(), len(endpoint.take())) == (83.3333, 1)


def empty(ws):
    shutil.rmtree(ws / "quiz")
    (ws / "quiz").mkdir()


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (empty, "If it is a mount point, mount it"),
        (lambda ws: (ws / "quiz/1.png").unlink(), "1.png is missing"),
        (lambda ws: ws.write("quiz/1.png", picture(1)[:40]), "1.png"),
        (lambda ws: ws.edit("quiz/questions.jsonl", '"q1"', '"q0"'), "already used"),
    ],
)
def test_a_faulty_source_leaves_the_stored_results(author, harm, words):
    before = state(author / "results")
    harm(author)
    said = author.benchtrail("plan", status=3)
    assert words in said and "is left as it was" in said
    if harm is empty:
        assert words in author.snakemake(status=1)
    assert state(author / "results") == before


def test_a_copy_that_fails_midway_overwrites_nothing(author, monkeypatch):
    before, write = state(author / "results"), files.write_in_place
    for n in (1, 2):
        author.write(f"quiz/{n}.png", picture(100 + n))

    def until_full(path, content):
        if path.endswith("2.png"):
            raise OSError(28, "No space left on device")
        write(path, content)

    monkeypatch.setattr(files, "write_in_place", until_full)
    assert "No space" in author.benchtrail("plan", status=3)
    assert state(author / "results") == before


def test_a_retired_benchmark_that_was_tried_again_and_taken_back(team, author, endpoint):
    quiz = author.config["benchmarks"]["quiz"]
    author.publish(benchmarks={"exam": quiz | {"limit": 1}})
    author.configure(benchmarks={"exam": quiz | {"limit": 1}, "quiz": quiz | {"limit": 2}})
    author.evaluate()
    author.git("checkout", "-q", ".")
    author.reread().call("dvc", "repro")
    assert author.git("status", "--short", "results") == ""  # its committed files are back
    author.share()
    clone = team.join()
    assert PASSES in clone.benchtrail("audit")
    shutil.copytree(author / "quiz", clone / "quiz", dirs_exist_ok=True)
    clone.configure(benchmarks={"quiz": quiz}).evaluate()
    assert (clone.row()["n"], endpoint.take()) == ("5", [])


def test_another_config_removes_nothing(author, endpoint):
    author.publish(models={"m": endpoint.model(), "n": endpoint.model("n")})
    author.write("one.yaml", f"models: {{m: {{model: m, base_url: '{endpoint.url}'}}}}")
    author.snakemake("--configfile", "one.yaml")
    assert {row["model"] for row in author.summary()} == {"m"}
    assert author.evaluate() == ["report"]
    assert author.git("status", "--short", "results") == ""


def test_clean(ws, endpoint):
    embedded = {"type": "zerobench", "source": "sample"}
    ws.write_lines("p.jsonl", [{"sample_id": f"q{n}", "response": 1} for n in range(3)])
    kept = {"benchmarks": {"z": embedded | {"limit": 1}}, "models": {"m": endpoint.model()}}
    ws.configure(**kept).evaluate()
    before = state(ws / "results")
    more = kept["models"] | {
        "n": endpoint.model("n"),
        "p": {"predictions": {"quiz/test": "p.jsonl"}},
    }
    whole = {"benchmarks": kept["benchmarks"] | ws.quiz() | {"all": embedded}, "models": more}
    ws.configure(**whole).evaluate()
    ws.configure(**kept).evaluate()
    shutil.rmtree(ws / ".benchtrail")
    endpoint.take()
    assert "infer/z/n" in ws.benchtrail("clean", "--dry-run")
    assert "download/quiz" in ws.benchtrail("clean")
    assert state(ws / "results") == before and not (ws / "results/data/quiz").exists()
    assert "belongs to the config" in ws.benchtrail("clean")
    ws.configure(**whole).evaluate()
    assert endpoint.take() == []


@pytest.mark.slow
def test_results_behind_a_link_are_refused_by_dvc_first(ws, endpoint, tmp_path):
    (ws / "results").rename(tmp_path / "disk")
    (ws / "results").symlink_to(tmp_path / "disk")
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()})
    assert "results is a link" in ws.call("dvc", "repro", status=255)
    assert endpoint.take() == []
    ws.snakemake()
    assert ws.value() == 100


def test_a_subfolder_of_a_hub_snapshot_and_images_on_another_disk(ws, endpoint):
    quiz = ws.quiz()["quiz"]
    (snapshot := ws / "hub/datasets--a--b/snapshots/c0ffee/en").mkdir(parents=True)
    (ws / "quiz").rename(ws / "hub/datasets--a--b/blobs")
    for blob in (ws / "hub/datasets--a--b/blobs").iterdir():
        (snapshot / blob.name).symlink_to(f"../../../blobs/{blob.name}")
    ws.write("linked/q.csv", "id,question,answer,image\n1,Q?,1,images/a.png\n")
    ws.write("disk/pictures/a.png", picture(1))
    ws.write("disk/secret.png", picture(2))
    (ws / "linked/images").symlink_to(ws / "disk/pictures")
    (ws / "disk/pictures/round").symlink_to(ws / "linked")
    linked = {"type": "custom", "source": "linked"}
    benchmarks = {"hub": quiz | {"source": str(snapshot)}, "linked": linked}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate()
    assert (len(endpoint.seen), ws.evaluate()) == (4, [])
    for path, words in (
        ("images/../../disk/secret.png", "leaves"),
        ("images/../secret.png", "missing"),
    ):
        ws.write("linked/q.csv", f"id,question,answer,image\n1,Q?,1,{path}\n")
        with pytest.raises(BenchtrailError, match=words):
            ws.evaluate()


def test_a_clone_with_windows_line_ends(team, endpoint):
    first = team.first
    first.write("t/q.csv", 'id,question,answer\n1,"Two\nlines?",1\n')
    first.write("p.csv", "sample_id,response\n1,1\n")
    first.publish(
        benchmarks={"quiz": {"type": "custom", "source": "t", "text_only": True}},
        models={"m": endpoint.model(), "p": {"predictions": {"quiz/test": "p.csv"}}},
    )
    clone = team.join("--config", "core.autocrlf=true")
    assert b"\r\n" in (clone / "t/q.csv").read_bytes()
    assert PASSES in clone.benchtrail("audit")
    clone.snakemake("--forceall")
    assert clone.git("status", "--short") == ""
    clone.edit("t/q.csv", '",1', '",2')
    assert "q.csv has changed" in clone.benchtrail("audit", status=1)


def test_questions_that_change_under_a_predictions_file(ws, monkeypatch):
    rows = [{"sample_id": f"q{n}", "response": "1"} for n in range(3)]
    ws.write_lines("p.jsonl", rows)
    models = {"m": {"predictions": {"quiz/test": "p.jsonl"}}}
    for free in ({"limit": 2}, {"prompt": "Say: {question}"}, {"answers": "123"}):
        ws.configure(benchmarks=ws.quiz(**free), models=models).evaluate()
        assert ws.row()["protocol"] == "imported predictions"
    ws.edit("quiz/questions.jsonl", "Q0?", "Another?")
    ws.write("quiz/1.png", picture(99))
    mark = "2 questions changed since the predictions"
    with pytest.raises(BenchtrailError, match=rf"{mark} \(q0, q1\)"):
        ws.evaluate()
    with monkeypatch.context() as once:
        once.setenv("BENCHTRAIL_SAME_QUESTIONS", "1")
        ws.evaluate()
    (ws / "results/responses/quiz/m.jsonl").unlink()
    ws.edit("quiz/questions.jsonl", '"answer": "3"', '"answer": "1"')
    ws.evaluate()
    assert mark in ws.row()["protocol"] and PASSES in ws.benchtrail("audit")
    ws.write_lines("p.jsonl", [row | {"response": "2"} for row in rows])
    ws.evaluate()
    assert ws.row()["protocol"] == "imported predictions"
