"""What appears only where it is used, and a page of many models and long replies."""

import json
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import expect

from support.browsing import visit
from support.grading import graded, save


def test_sweeps_checks_history_and_the_overall_mean(page, ws, endpoint):
    endpoint.answer = lambda s: (
        "VERDICT: yes" if s.body["model"] == "j" else f"Answer: {s.body['model'][0]}"
    )
    ws.configure(
        benchmarks=ws.quiz(6, scorer="judge", judge="j", controls=["no_image"]),
        models={"ckpt": endpoint.model("{step}", matrix={"step": [10, 2]})},
        judges={"j": endpoint.model("j")},
        report={"overall": ["quiz"]},
    ).evaluate()
    ws.commit("first")
    ws.benchtrail("label", "quiz", "ckpt-2", "-o", "labels.csv")
    save(ws / "labels.csv", graded(ws / "labels.csv"))
    ws.write("errata.csv", "sample_id,exclude,reason\nq1,yes,The picture is blank\n")
    ws.config["benchmarks"]["quiz"] |= {"labels": "labels.csv", "errata": "errata.csv"}
    endpoint.answer = "VERDICT: no"
    ws.config["judges"]["j"]["revision"] = "2"
    ws.configure().evaluate()
    ws.commit("stricter")
    ws.evaluate(page=True)

    visit(page, ws, "")
    expect(page.locator("th").nth(1)).to_contain_text("Overall")
    visit(page, ws, "leaderboard?b=overall")
    expect(page.locator("td.number").first).to_have_text("1–2")
    visit(page, ws, "leaderboard?b=quiz")
    for words in ("image gain", "corrected accuracy", "judge agreement", "too few labels"):
        expect(page.locator("main")).to_contain_text(words)
    page.get_by_role("link", name="Errata").click()
    page.locator("a.line").click()
    expect(page.locator("main")).to_contain_text("this sample is excluded: The picture is blank")
    page.get_by_role("link", name="Curves").click()
    expect(page.locator("canvas")).to_have_attribute("aria-label", "ckpt: 0.0, 0.0")
    page.get_by_role("link", name="History").click()
    expect(page.locator("tbody tr").first).to_contain_text(
        "−100.0p = 0.031judge revision unset → 2"
    )
    visit(page, ws, "trace?b=quiz")
    expect(page.locator("main")).to_contain_text("1 setting of this model is known")


def test_no_view_of_many_models_and_long_replies_loads_over_5_mb(page, ws):
    benchmarks, models = ws.quiz(120), {}
    for model in range(14):
        thinking = f"<think>{'Let me see. ' * 5400}</think>" * (model == 0)
        rows = [
            {"sample_id": f"q{n}", "response": f"{thinking}Item {n}. Answer: {int(n >= model)}"}
            for n in range(120)
        ]
        models[f"m{model}"] = {
            "predictions": {"quiz/test": str(ws.write_lines(f"{model}.jsonl", rows))}
        }
    ws.configure(benchmarks=benchmarks, models=models).evaluate(page=True)
    loaded = []
    page.on("request", lambda request: loaded.append(Path(unquote(urlsplit(request.url).path))))
    for view in (
        *(
            "",
            "leaderboard?b=quiz",
            "samples?b=quiz&model=m0",
            "compare?b=quiz&model=m3&against=m12",
        ),
        *("sample?b=quiz&model=m0&task=test&id=q119", "samples?b=quiz&model=m0&q=item+119."),
    ):
        page.goto("about:blank")
        loaded.clear()
        visit(page, ws, view)
        assert sum(path.stat().st_size for path in loaded if path.is_file()) < 5e6
        if view.startswith("compare"):
            expect(page.locator(".headline")).to_contain_text("p = 0.0039")
    page.get_by_role("link", name="Search the other").click()
    expect(page.get_by_role("status")).to_have_text("1 sample")


def test_a_controls_mark_stands_beside_the_reply_that_earned_it(page, ws, endpoint):
    endpoint.answer = lambda seen: "Answer: 7" if "image_url" in str(seen.body) else "Answer: 1"
    benchmarks = ws.quiz(2, controls=["no_image"])
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate(page=True)
    visit(page, ws, "samples?b=quiz&model=m&metric=no_image_accuracy&outcome=right")
    expect(page.locator("a.line").first).to_contain_text("Without the images: 1")
    page.locator("a.line").first.click()
    expect(page.locator(".control .prose")).to_have_text("Answer: 1")
    expect(page.locator(".control .prose")).to_be_visible()
    expect(page.locator(".reply")).to_have_text("Answer: 7")


def test_what_is_published_has_no_erratum_and_no_local_folder(ws, endpoint):
    paths = [f"/home/SECRET/step-{n}/hf" for n in (1, 2)]
    models = {"s": endpoint.model("{ckpt}", matrix={"ckpt": paths})}
    ws.configure(benchmarks=ws.quiz(), models=models, report={"publish": True}).evaluate()
    ws.commit("first")
    ws.write("errata.csv", "sample_id,answer,reason\nq1,SECRET,It is SECRET\n")
    ws.config["benchmarks"]["quiz"]["errata"] = "errata.csv"
    ws.configure().evaluate(page=True)
    for form in ("--html", "--markdown"):
        said = ws.benchtrail("diff", "HEAD", form)
        assert "q1 has a new erratum" in said and "SECRET" not in said
    ws.benchtrail("export", "--format", "eee", "-o", "out")
    assert len(list((ws / "out/data/quiz/unknown").iterdir())) == 2
    ws.benchtrail("bundle", "-o", "b.zip")
    shutil.unpack_archive(ws / "b.zip", ws / "out/bundle")
    for path in (*(ws / "results/report").rglob("*"), *(ws / "out").rglob("*")):
        assert "SECRET" not in path.name and (path.is_dir() or b"SECRET" not in path.read_bytes())


def test_an_average_lists_the_samples_of_its_own_tasks_alone(page, ws, endpoint):
    ws.quiz(2)
    tasks = {name: {"files": "questions.jsonl"} for name in ("day", "dusk", "night")}
    entry = {
        "title": "Signs",
        "tasks": tasks,
        "average": ["day", "night"],
        "prompts": ["{question}"],
    }
    ws.write("signs.yaml", json.dumps(entry))
    benchmarks = {"signs": {"type": "signs.yaml", "source": "quiz"}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).evaluate(page=True)
    visit(page, ws, "samples?b=signs&task=average")
    expect(page.locator("a.line")).to_have_count(4)
