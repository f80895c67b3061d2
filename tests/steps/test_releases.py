"""Loading and verifying the four benchmarks' layouts."""

import csv
import json
import re
from pathlib import Path

import polars as pl
import pytest

from benchtrail.benchmarks import wording
from benchtrail.benchmarks.armbench import load as arm
from benchtrail.benchmarks.registry import benchmark_type
from benchtrail.config import templates
from benchtrail.core.errors import BenchtrailError
from benchtrail.results.numbers import NumberId
from benchtrail.results.rows import Row, Scored
from benchtrail.results.scores import Scores

from support import REAL, needs_real_data, read_lines
from support.workspace import picture

FOUR = ("nmr", "zerobench", "mmtr", "armbench")


def release(ws, endpoint, kind, **settings):
    benchmark_type(kind)(kind, None).draw_sample(ws / "release")
    if kind in ("mmtr", "armbench"):
        settings["wording"] = "ours"
    ws.configure(
        benchmarks={kind: {"source": "release", **settings}}, models={"m": endpoint.model()}
    )
    return ws / "release"


def faults(ws):
    with pytest.raises(BenchtrailError) as caught:
        ws.evaluate()
    return str(caught.value)


def right_reply(kind, sample):
    answer = sample["answer"]
    verdict = f"<answer>{answer if answer.isalpha() else f'Answer {answer} is better'}</answer>"
    return {"zerobench": f"So {{{answer}}}", "armbench": verdict}.get(kind, answer)


def test_the_references_score_full_marks_and_never_reach_a_prompt(ws, endpoint):
    ws.configure(
        benchmarks={kind: {"source": "sample"} for kind in FOUR}, models={"m": endpoint.model()}
    ).evaluate()
    assert not any(
        "The answer is" in seen.text or "annual operating" in seen.text for seen in endpoint.seen
    )
    predictions = {}
    for kind in FOUR:
        assert b'"answer"' not in (ws / f"results/prompts/{kind}.jsonl").read_bytes()
        samples = ws.lines("samples", kind)
        for task in benchmark_type(kind).tasks:
            rows = [
                {"sample_id": s["sample_id"], "response": right_reply(kind, s)}
                for s in samples
                if s["task"] == task
            ]
            predictions[f"{kind}/{task}"] = str(ws.write_lines(f"{kind}-{task}.jsonl", rows))
    ws.configure(models={"oracle": {"predictions": predictions}}).evaluate()
    rows = ws.summary()
    assert {(row["value"], row["data"]) for row in rows if row["metric"] != "mae"} == {
        ("100.0000", "sample")
    }
    assert all(float(row["ci_low"]) <= float(row["value"]) <= float(row["ci_high"]) for row in rows)
    assert len({row["slice"] for row in rows if row["slice"].startswith("form=")}) == 7
    assert str(ws.root) not in "".join(
        path.read_text() for path in (ws / "results/receipts").rglob("*.json")
    )


def test_every_fault_is_listed_at_once(ws, endpoint):
    task = release(ws, endpoint, "nmr") / "burden_counting"
    rows = read_lines(task / "test.jsonl")
    (task / rows[0]["image"]).write_text(
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"
    )
    (task / rows[1]["image"]).write_bytes(picture(1))
    (task / rows[2]["image"]).unlink()
    (task / rows[3]["image"]).write_bytes(picture(1, (99, 99))[:-40])
    rows[4]["image"] = "../../secret.png"
    rows[5]["sample_id"] = rows[0]["sample_id"]
    rows[6]["difficulty"] = "brutal"
    rows[7]["answer"] = "seven"
    del rows[8]["question"]
    (task / rows[9]["image"]).unlink()
    (task / rows[9]["image"]).symlink_to(ws.write("outside.png", picture(1)))
    (task / "test.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows) + "{torn")
    said = faults(ws)
    for line, cause in enumerate(
        [
            "LFS pointer",
            None,
            "is missing",
            "is damaged",
            "leaves its folder",
            "already used",
            "brutal",
            "boxed",
            "no 'question'",
            "link that leaves",
        ],
        1,
    ):
        assert cause is None or re.search(
            rf"release/burden_counting/test.jsonl:{line}: .*{cause}", said
        )
    assert "test.jsonl does not match its SHA-256 checksum in manifest.json" in said
    assert re.search(r"png does not match its SHA-256 checksum in \S+test.jsonl:2\.", said)
    assert "test.jsonl:15: not valid JSON" in said
    assert endpoint.seen == []


def test_a_folder_needs_only_the_tasks_asked_for_and_a_mended_one_is_noticed(ws, endpoint, capsys):
    folder = release(ws, endpoint, "nmr", tasks=["path_tracing"])
    (folder / "burden_counting/test.jsonl").unlink()
    image = next((folder / "path_tracing/images").iterdir())
    image.rename(ws / "aside")
    assert "is missing" in faults(ws)
    (ws / "aside").rename(image)
    ws.evaluate()
    assert re.fullmatch(r"folder@\w{12} \(6 samples where the card has 360\)", ws.row()["data"])
    assert "card says 360" in capsys.readouterr().err


def test_zerobench_templates_repeats_and_another_layout(ws, endpoint):
    folder = release(ws, endpoint, "zerobench", tasks=["zerobench"], samples=["2"])
    (folder / "zerobench").mkdir()
    for path in list((folder / "data").iterdir()):
        path.rename(folder / "zerobench" / path.name)
    ws.evaluate()
    (seen,) = endpoint.take()
    assert seen.text.endswith(
        ".\n\n\n\nLet's think step by step and give the final answer in curly braces,"
        '\nlike this: {final answer}"\n'
    )
    assert [part["type"] for part in seen.parts()] == ["text", "image_url", "image_url"]
    assert [kind for kind, _ in seen.images] == ["image/jpeg", "image/png"]
    right = ws.lines("samples", "zerobench")[0]["answer"]
    endpoint.answer = lambda seen: f"{{{right if seen.number < 2 else 0}}}"
    ws.config["benchmarks"]["zerobench"] |= {"template": "authors", "repeats": 5}
    ws.configure().evaluate()
    seen = endpoint.take()[0]
    assert seen.text.endswith(
        ".\n\n\nLet's think step by step and give the final answer in curly braces, "
        "like this: {final answer}"
    )
    assert (next(seen.parts())["type"], seen.body["temperature"], seen.body["top_p"]) == (
        "image_url",
        0.7,
        0.95,
    )
    assert [ws.value(metric=metric) for metric in ("accuracy", "pass@5", "pass^5")] == [40, 100, 0]
    assert ws.row()["protocol"] == "no judge"


def test_zerobench_with_a_part_missing_or_cut(ws, endpoint):
    whole = release(ws, endpoint, "zerobench") / "data/zerobench-00000-of-00001.parquet"
    part = whole.rename(whole.with_name("zerobench-00000-of-00002.parquet"))
    assert "one of 2 parts" in faults(ws)
    pl.read_parquet(part).with_columns(question_id=pl.col("question_id") + "0").write_parquet(
        part.with_name("zerobench-00001-of-00002.parquet")
    )
    ws.evaluate()
    assert ws.row(task="zerobench")["n"] == "8"
    part.write_bytes(part.read_bytes()[:-99])
    assert "not a whole Parquet file" in faults(ws)


def scored(task, sample_id, score, **more):
    return Row(Scored(task, sample_id, 0, "ok", None, score, {}, **more))


def test_sub_questions_are_averaged_within_their_parents():
    task = "zerobench_subquestions"
    lines = [
        scored(task, i, s, cluster=i[0])
        for i, s in (("1_a", 1), ("2_a", 0), ("2_b", 0), ("2_c", 1))
    ]
    figure = Scores(benchmark_type("zerobench"), lines).number(NumberId(task, "all", "accuracy"))
    assert (figure.value, figure.n) == (pytest.approx(100 * (1 + 1 / 3) / 2), 4)


def test_armbench_averages_its_tasks_without_weights():
    counts = {arm.PERCEPTION: (372, 550), arm.INSTRUCTIONS: (361, 489), arm.DOCUMENTS: (241, 460)}
    lines = [
        scored(task, str(at), at < right)
        for task, (right, size) in counts.items()
        for at in range(size)
    ]
    figure = Scores(benchmark_type("armbench"), lines).number(
        NumberId("average", "all", "accuracy")
    )
    assert (round(figure.value, 1), figure.n) == (64.6, 1499)


@needs_real_data
def test_zerobench_gives_its_authors_published_table(ws):
    def table(name):
        return {
            row.pop("model"): row for row in csv.DictReader((REAL / name).read_text().splitlines())
        }

    counts, models = table("zerobench_counts.csv"), {}
    for at, own in enumerate(counts.values()):
        replies = [
            {"sample_id": f"q{n}", "repeat": repeat, "response": int(repeat < int(right))}
            for n, right in enumerate(own.values())
            for repeat in range(5)
        ]
        path = ws.write_lines(f"{at}.jsonl", replies)
        models[f"m{at}"] = {"predictions": {"quiz/test": str(path)}}
    ws.configure(benchmarks=ws.quiz(100, repeats=5, reducers="pass"), models=models).evaluate()
    found = {(row["model"], row["metric"]): float(row["value"]) for row in ws.summary()}
    for model, published in table("zerobench_published.csv").items():
        for metric, value in published.items():
            assert found[f"m{list(counts).index(model)}", metric] == pytest.approx(float(value))


def test_mmtr_older_layout(ws, endpoint):
    folder = release(ws, endpoint, "mmtr")
    rows = [
        {
            "sample_id": at,
            "level": f"L{row['level']}",
            "answer": row["answer"],
            "image_path": row["file_name"],
        }
        for at, row in enumerate(read_lines(folder / "MMTR.jsonl"))
    ]
    (folder / "metadata.json").write_text(json.dumps(rows, indent=2))
    (folder / "MMTR.jsonl").rename(ws / "aside")
    ws.evaluate()
    assert ws.row(metric="score", slice="pages=single")["n"] == "8"
    (ws / "aside").rename(folder / "MMTR.jsonl")
    ws.evaluate()
    assert ws.row(metric="score", slice="pages=multi")["n"] == "4"
    assert "no judge; no embedder" in ws.row(metric="score")["protocol"]


def test_mmtr_shrinks_heavy_pages_by_the_authors_rule(ws, endpoint):
    folder = release(ws, endpoint, "mmtr", samples=["sample_02"])
    (folder / "images/sample_02_1.png").write_bytes(picture(1, (3000, 1500)) + bytes(7 << 20))
    ws.evaluate()
    (seen,) = endpoint.seen
    assert [(seen.picture(at).format, seen.picture(at).size) for at in (0, 1)] == [
        ("JPEG", (1024, 512)),
        ("JPEG", (560, 400)),
    ]


def test_armbench_type_forms(ws, endpoint):
    folder = release(ws, endpoint, "armbench", tasks=[arm.DOCUMENTS])
    name = f"release/annotations/{arm.DOCUMENTS}.jsonl"
    ws.evaluate()
    clean, rows = ws.lines("samples", "armbench"), read_lines(ws / name)
    for row in rows:
        row["gt"] = {"True": True, "False": False}.get(row["gt"], str(row["gt"]))
        row |= {
            "preds": str(row["preds"]),
            "images": json.dumps(row["images"]),
            "idx": str(row["idx"]),
        }
    ws.write_lines(name, rows)
    ws.evaluate()
    assert ws.lines("samples", "armbench") == clean
    rows[0]["gt"], rows[1]["gt"], rows[2]["rm_tag"], rows[3]["preds"] = -1, 0, "triple", ["one"]
    ws.write_lines(name, rows)
    assert re.findall(rf"{folder.name}\S+:(\d): '(\w+)'", faults(ws)) == [
        ("1", "gt"),
        ("2", "gt"),
        ("3", "rm_tag"),
        ("4", "preds"),
    ]


def test_an_edited_template_shows_in_the_protocol(ws, endpoint):
    release(ws, endpoint, "mmtr", limit=1)
    ws.evaluate()
    assert "own prompt wording" in ws.row(metric="score")["protocol"]
    ws.write("config/prompts/mmtr.txt", "\ufeffRestore it.\r\n")
    ws.evaluate()
    assert endpoint.seen[-1].text == "Restore it."
    assert ws.row(metric="score")["protocol"].startswith("edited prompt")


def test_shipped_templates_are_known_by_their_digests():
    names = [
        path.stem for path in Path("config/prompts").iterdir() if not path.stem.startswith("custom")
    ]
    assert {
        name: wording.mark(templates.named(name)) for name in names
    } == wording.AUTHORS | wording.OURS


def test_a_torn_copy_or_a_dead_link_is_replaced(ws, endpoint):
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()}).evaluate()
    ws.write("results/data/quiz/0.png", b"")
    (link := ws / "results/data/quiz/1.png").unlink()
    link.symlink_to(ws / "elsewhere")
    ws.evaluate()
    assert "follows from its inputs" in ws.benchtrail("audit")
    assert not (ws / "elsewhere").exists() and len(endpoint.seen) == 3
