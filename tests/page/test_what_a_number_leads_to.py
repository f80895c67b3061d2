"""Each number opens the samples, the replies and the files that it came from."""

import re

from playwright.sync_api import expect

from support.browsing import open_diff, visit
from support.grading import rows_of, save


def number_of(seen):
    return int(re.search(r"Q(\d+)\?", seen.text)[1])


def test_derived_numbers(page, ws, endpoint):
    def answer(seen):
        if seen.body["model"] == "j":
            return f"VERDICT: {'yes' if 'Answer: 1' in seen.text else 'no'}"
        is_right = number_of(seen) < 5 if seen.images else number_of(seen) in (4, 5)
        return "Answer: 1" if is_right else f"Answer: {7 if seen.images else 8}"

    endpoint.answer = answer
    ws.write("errata.csv", "sample_id,answer,reason\nq0,2,There are two\n")
    benchmarks = ws.quiz(8, scorer="judge", judge="j", controls="no_image")
    benchmarks["plain"] = ws.quiz(8, errata="errata.csv")["quiz"]
    ws.configure(
        benchmarks=benchmarks, models={"m": endpoint.model()}, judges={"j": endpoint.model("j")}
    )
    ws.evaluate()
    ws.benchtrail("label", "quiz", "m", "-o", "labels.csv")
    save(ws / "labels.csv", [row | {"right": "yes"} for row in rows_of(ws / "labels.csv")])
    ws.config["benchmarks"]["quiz"]["labels"] = "labels.csv"
    ws.configure().evaluate(page=True)

    visit(page, ws, "samples?b=quiz&metric=judge_agreement")
    expect(page.locator(".outcomes a")).to_have_text(["5 agree", "3 disagree"])
    page.get_by_role("link", name="3 disagree").click()
    expect(page.locator("a.line")).to_have_count(3)
    expect(page.locator("a.line").first).to_contain_text(
        "finds the reply wrong. Its label is right."
    )

    visit(page, ws, "samples?b=quiz&metric=image_gain")
    expect(page.locator(".outcomes a")).to_have_text(["4 helped", "3 unchanged", "1 hurt"])
    page.locator("a.line", has_text="hurt").click()
    expect(page.locator(".because")).to_have_text(
        "With the images: 7 (wrong). Without the images: 1 (right)."
    )
    expect(page.locator(".control .prose")).to_be_visible()
    expect(page.locator(".reply")).to_have_text("Answer: 7")

    visit(page, ws, "trace?b=quiz&metric=no_image_accuracy")
    expect(page.locator(".chain")).to_contain_text("results/responses/quiz--no_image/m.jsonl")
    expect(page.locator("main")).not_to_contain_text("results/responses/quiz/m.jsonl")

    visit(page, ws, "samples?b=plain&metric=corrected_accuracy")
    expect(page.locator("a.line").first).to_contain_text("Reference: 2, in place of 1")
    expect(page.locator("a.line").first).to_contain_text(
        "“1” is wrong, as this sample is corrected"
    )


def test_a_slice_has_its_own_gap_and_test(page, ws):
    ws.quiz(1)
    rows = [
        {"id": n, "question": "?", "answer": 1, "image": "0.png", "half": n // 8} for n in range(16)
    ]
    ws.write_lines("quiz/questions.jsonl", rows)
    models = {}
    for name, right in {"a": range(7, 16), "b": range(8)}.items():
        said = [{"sample_id": n, "response": int(n in right)} for n in range(16)]
        models[name] = {"predictions": {"quiz/test": str(ws.write_lines(f"{name}.jsonl", said))}}
    benchmarks = {"quiz": {"type": "custom", "source": "quiz", "slices": "half"}}
    ws.configure(benchmarks=benchmarks, models=models).evaluate(page=True)
    visit(page, ws, "compare?b=quiz&model=a&against=b")
    expect(page.locator(".big")).to_have_text("+6.3")
    page.get_by_label("Slice").select_option("half=0")
    expect(page.locator(".big")).to_have_text("−87.5")
    expect(page.locator(".headline")).to_contain_text("p = 0.016, paired, on the slice half: 0")
    expect(page.locator(".headline")).to_contain_text("b is ahead")


def test_the_overall_view_and_a_history_that_ends_at_the_present(page, ws, endpoint):
    prices = {"input": 1000, "output": 0}
    ws.configure(
        benchmarks=ws.quiz(4) | {"nmr": {"source": "sample", "limit": 1}},
        models={name: endpoint.model(name, prices=prices) for name in "ab"}
        | {"half": endpoint.model("half", benchmarks="quiz")},
        report={"overall": ["quiz", "nmr"]},
    ).evaluate()
    ws.commit("first")
    endpoint.answer = "Answer: 2"
    ws.config["models"]["a"]["params"] = {"temperature": 0.5}
    ws.configure().evaluate(page=True)

    visit(page, ws, "history?b=quiz&only=a")
    expect(page.locator("tbody tr").first).to_contain_text("These results")
    expect(page.locator("tbody tr").first).to_contain_text("0.0−100.0p = 0.13temperature 0 → 0.5")

    visit(page, ws, "leaderboard?b=overall")
    expect(page.locator("main")).to_contain_text("benchtrail drew the questions of NMR-Bench")
    expect(page.locator("main")).to_contain_text("half has no overall mean: it lacks nmr/")
    expect(page.locator("canvas")).to_have_attribute("aria-label", re.compile(r"b: .* for 0\.6"))
    for tab in page.locator(".tabs a").evaluate_all("tabs => tabs.map((tab) => tab.hash)"):
        visit(page, ws, tab[2:])
    visit(page, ws, "trace?b=overall&model=b")
    page.locator(".chain").get_by_role("link", name="quiz").click()
    expect(page.locator(".chain")).to_contain_text("results/responses/quiz/b.jsonl")


def test_in_a_diff_each_metric_has_its_own_samples_and_replies(page, ws, endpoint):
    endpoint.answer = lambda s: (
        f"Answer: {s.body['temperature'] + 1 if s.images else 2 - s.body['temperature']}"
    )
    benchmarks = ws.quiz(3, controls="no_image")
    ws.configure(
        benchmarks=benchmarks, models={"m": endpoint.model()}, report={"overall": "quiz"}
    ).evaluate()
    ws.benchtrail("bundle", "-o", "v1.zip")
    ws.config["models"] = {
        "m": endpoint.model(params={"temperature": 1}),
        "new": endpoint.model("new", label="New"),
    }
    ws.configure().evaluate()
    open_diff(page, ws, "v1.zip")
    expect(page.locator(".unpaired li").first).to_have_text("New on quiz accuracy 100.00")
    expect(page.locator("footer")).to_contain_text(re.compile(r"benchtrail \d"))
    for entry, metric, way, new in (
        ("quiz/m", "accuracy", "lost", "Answer: 2"),
        ("quiz/m", "no image accuracy", "gained", "Answer: 1"),
        ("overall/m", "score", "lost", "Answer: 2"),
    ):
        row = page.locator(f"[id='{entry}'] tr", has=page.get_by_text(metric, exact=True))
        expect(row.locator("a.chip.right" if way == "gained" else "a.chip.wrong")).to_have_count(3)
        row.locator("a.chip").first.click()
        expect(page.locator(":target h3")).to_contain_text(way)
        expect(page.locator(":target pre.new").first).to_have_text(new)


def test_a_diff_leads_to_other_verdicts_and_to_moves_in_slices_alone(page, ws, endpoint):
    endpoint.answer = lambda s: (
        "Answer: 1"
        if s.body["model"] == "m"
        else f"VERDICT: {'yes' if s.body['model'] in s.text else 'no'}"
    )
    benchmarks = ws.quiz(2, scorer="judge", judge="j", slices="id")
    ws.configure(
        benchmarks=benchmarks, models={"m": endpoint.model()}, judges={"j": endpoint.model("Q0")}
    )
    ws.evaluate()
    ws.benchtrail("bundle", "-o", "v1.zip")
    ws.configure(judges={"j": endpoint.model("Q1")}).evaluate()
    open_diff(page, ws, "v1.zip")
    page.locator("a.chip.wrong", has_text="q0").click()
    expect(page.locator(":target pre.old")).to_have_text(
        ["VERDICT: yes", "The judge finds the reply right."]
    )
    expect(page.locator(":target pre.new")).to_have_text(
        ["VERDICT: no", "The judge finds the reply wrong."]
    )


def test_the_votes_of_a_majority(page, ws):
    said = [
        {"sample_id": "q0", "repeat": at, "response": f"Answer: {n}"}
        for at, n in enumerate((2, 1, 1))
    ]
    models = {"m": {"predictions": {"quiz/test": str(ws.write_lines("m.jsonl", said))}}}
    ws.configure(benchmarks=ws.quiz(1, repeats=3, reducers="majority"), models=models).evaluate(
        page=True
    )
    visit(page, ws, "leaderboard?b=quiz")
    page.get_by_role("link", name="100.0").click()
    expect(page.get_by_role("status")).to_have_text("1 sample")
    page.locator("a.line").click()
    expect(page.locator(".because")).to_have_text("With 2 of 3 votes: 1 (right).")
    expect(page.get_by_label("Tries").locator(".right")).to_have_text(["try 2", "try 3"])
    page.get_by_role("link", name="try 1").click()
    expect(page.locator(".reply")).to_have_text("Answer: 2")
    expect(page.locator(".because")).to_have_text("With 2 of 3 votes: 1 (right).")
