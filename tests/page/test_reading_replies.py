"""Reading replies, and stepping through lists of them."""

import re

import pytest
from playwright.sync_api import expect

from support.agent import agent
from support.browsing import visit
from support.endpoint import Endpoint, completion, error
from support.workspace import picture

FILLER = "A line of working.\n\n" * 80
REPLIES = {
    0: f"<think>SECRET PLAN</think>## Steps\n\n$\\sum_{{i=1}}^{{3}} i$ 😀\n\n{FILLER}**Answer: 3**",
    1: "It costs $5 and $6. ![x](http://127.0.0.1/a.png) [y](javascript:alert(1)) <i>z</i> "
    "$\\includegraphics{a.png}$ $\\href{http://127.0.0.1}{w}$ $\\frac{$"
    "\n\n|a|b|\n|-:|-|\n|1|2|\n\n\\boxed{1}",
    9: "So 2*3*4 = 24.\n\n$$x = 25% \\times 7$$\n\n|a|\n|-|\n|b|EXTRA|\n\n"
    "3. one\n8. two\n\n```OPENING\ncode\n```\nAnswer: 1",
    10: "$$" + "\\frac{1}{1+" * 150 + "x" + "}" * 150 + "$$ $\\def\\a{x}\\a$ $y$ Answer: 1",
    11: "*" * 2000 + "a" + "*" * 2000 + " Answer: 1",
    13: "$x$ " * 8000 + "Answer: 1",
}


def answer(seen):
    model = seen.body["model"]
    if model == "judge":
        return "VERDICT: yes"
    if "<start_of_" in seen.text:
        call = '<tool_call>{"name": "none", "arguments": {}}</tool_call>I INVENT A RESULT'
        return call if model == "b" else agent(seen)
    if not (found := re.search(r"Q(\d+)\?", seen.text)):
        return f"{{{seen.number}}}"
    number = int(found[1])
    if model == "a":
        said = REPLIES.get(number, f"Answer: {1 if number % 4 else 2}")
        return completion(said, message={"reasoning": f"I mull over item{number}."})
    if model == "c" and number == 5:
        return error(400, "This image cannot be read")
    return f"Answer: {2 if number % 4 == 0 or number in (1, 2, 3, 5, 6, 7) else 1}"


@pytest.fixture(scope="module")
def ws(empty_workspace, tmp_path_factory):
    """`a` is wrong on every fourth of 68 questions, and `b` and `c` on six more."""
    endpoint = Endpoint(answer).start()
    ws = empty_workspace.copy(tmp_path_factory.mktemp("replies") / "ws")
    ws.write("quiz/0.png", picture(0, (600, 400)))
    levels = ["hard", "easy", "medium"]
    rows = [
        {"id": f"q{n}", "question": f"Q{n}?", "answer": 1, "image": "0.png"}
        | {"level": levels[n % 3], "size": 8 + n % 12}
        for n in range(68)
    ]
    ws.write_lines("quiz/questions.jsonl", rows)
    benchmarks = {
        "quiz": {"type": "custom", "source": "quiz", "slices": ["level", "size"]},
        "zerobench": {"source": "sample", "judge": "judge", "repeats": 2, "limit": 2},
        "armbench": {"source": "sample", "tools": True, "rounds": 4, "limit": 1},
    }
    models = {
        name: endpoint.model(
            name, label=f"Model {name}", prices={"input": 1, "output": 1 + at / 99}
        )
        for at, name in enumerate("abc")
    }
    models["c"]["on_failure"] = "count_wrong"
    ws.configure(benchmarks=benchmarks, models=models, judges={"judge": endpoint.model("judge")})
    ws.evaluate(page=True)
    endpoint.stop()
    return ws


def test_next_stays_in_the_list(page, ws):
    visit(page, ws, "samples?b=quiz&model=a&outcome=wrong")
    page.locator("a.line").nth(1).click()
    expect(page.get_by_role("status")).to_have_text("2 of 17")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("3 of 17")
    page.keyboard.press("j")
    expect(page.locator("h2 code")).to_have_text("q12")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("h2 code")).to_have_text("q8")
    page.keyboard.press("u")
    expect(page.get_by_role("status")).to_have_text("17 samples")
    visit(page, ws, "compare?b=quiz&model=a&against=b&slice=level%3Dhard")
    page.locator("a.line").first.click()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("2 of 2")
    expect(page.locator(".reply")).to_have_text(["Answer: 1", "Answer: 2"])


def test_back_returns_to_the_same_place_and_state(page, ws):
    visit(page, ws, "samples?b=quiz&model=a")
    for back in (page.go_back, page.get_by_role("link", name="Back to the list").click):
        page.locator("a.line").nth(30).scroll_into_view_if_needed()
        place = page.evaluate("scrollY")
        page.locator("a.line").nth(30).click()
        expect(page.locator("h2 code")).to_have_text("q30")
        back()
        expect(page.locator("a.line")).to_have_count(50)
        assert page.evaluate("scrollY") == place > 1000
    page.get_by_label("Outcome").select_option("wrong")
    expect(page.get_by_role("status")).to_have_text("17 samples")
    page.get_by_label("Search").fill("item12")  # which only its reasoning has
    expect(page.get_by_role("status")).to_have_text("1 sample")
    page.go_back()
    expect(page.get_by_role("status")).to_have_text("68 samples")
    expect(page.get_by_label("Search")).to_have_value("")


def test_a_reply_is_typeset_and_its_read_span_is_in_view(page, ws):
    visit(page, ws, "sample?b=quiz&model=a&task=test&id=q0")
    expect(page.locator(".reply h4")).to_have_text("Steps")
    expect(page.locator(".reply .katex")).to_have_count(1)
    expect(page.locator(".reply strong mark")).to_have_text("3")
    assert page.locator("mark").count() == 1
    expect(page.locator("mark")).to_be_in_viewport()
    expect(page.get_by_text("SECRET PLAN")).to_be_hidden()
    page.get_by_text("Thinking").click()
    expect(page.get_by_text("SECRET PLAN")).to_be_visible()
    page.get_by_role("button", name="Raw text").click()
    expect(page.locator("pre.reply")).to_contain_text("## Steps")
    expect(page.locator("mark")).to_contain_text("3")
    expect(page.locator(".answers li")).to_have_count(3)


def test_typesetting_loses_nothing(page, ws):
    visit(page, ws, "sample?b=quiz&model=a&task=test&id=q9")
    for text in ("2*3*4", "EXTRA", "OPENING"):
        expect(page.locator(".reply")).to_contain_text(text)
    expect(page.locator(".reply .katex-html")).to_have_text("x=25%×7")
    expect(page.locator(".reply li").last).to_have_attribute("value", "8")


def test_a_reply_caught_in_a_loop_stays_text(page, ws):
    visit(page, ws, "sample?b=quiz&model=a&task=test&id=q10")
    expect(page.locator(".reply .katex")).to_have_count(1)
    for name in ("q11", "q13"):
        visit(page, ws, f"sample?b=quiz&model=a&task=test&id={name}")
        expect(page.locator("pre.reply")).to_contain_text("Answer: 1")


def test_nothing_in_a_reply_is_markup_or_loads_anything(page, ws):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    visit(page, ws, "sample?b=quiz&model=a&task=test&id=q1")
    reply = page.locator(".reply")
    for text in ("It costs $5 and $6.", "<i>z</i>", "javascript:alert(1)"):
        expect(reply).to_contain_text(text)
    assert reply.locator("a, img, i").count() == 0 and reply.locator("td").count() == 2
    expect(reply.locator("mark .katex")).to_have_count(1)
    assert not [url for url in requested if url.endswith("/a.png")]


def test_an_episode_has_its_totals_its_limit_and_what_was_cut(page, ws):
    visit(page, ws, "samples?b=armbench&model=b")
    page.locator("a.line").first.click()
    expect(page.locator(".facts")).to_contain_text("500 in, 50 out, over 5 requests")
    expect(page.locator("li.limit")).to_contain_text("Round limit")
    expect(page.locator(".episode")).not_to_contain_text("I INVENT")
    page.get_by_text("Text after the call").first.click()
    expect(page.locator(".episode")).to_contain_text("I INVENT")
    expect(page.locator(".headline").first).to_contain_text("form: ")
    assert "_rm" not in page.locator(".headline").first.inner_text()


def test_a_sample_is_judged_by_the_metric_that_was_clicked(page, ws):
    for metric, said in (
        ("accuracy", "✗ wrong by accuracy"),
        ("judge_accuracy", "✓ right by judged"),
    ):
        visit(page, ws, f"samples?b=zerobench&model=a&metric={metric}")
        page.locator("a.line").first.click()
        expect(page.locator(".card .headline")).to_contain_text(said)
    expect(page.get_by_role("navigation", name="Tries")).to_have_text("try 1try 2")


def test_compare_shows_every_repeat_keeps_its_pair_and_names_the_correction(page, ws):
    visit(page, ws, "compare?b=zerobench&show=all")
    expect(page.locator("a.line").first.locator(".tries > span")).to_have_count(4)
    visit(page, ws, "compare?b=quiz&model=a")
    expect(page.locator(".headline")).to_contain_text("cannot be told apart")
    expect(page.locator(".headline")).to_contain_text("p = 0.094 corrected for all pairs of 3")
    page.get_by_label("Model", exact=False).first.select_option("c")
    expect(page.locator(".headline")).to_contain_text("Model c")
    expect(page.locator("#choose-against")).to_have_value("b")
    visit(page, ws, "suspects?b=quiz")
    expect(page.locator("a.line").first).to_contain_text("Model a, Model b, Model c")


def test_a_click_zooms_in_on_that_point_and_keeps_the_box(page, shown):
    visit(page, shown, "sample?b=armbench&model=alpha&task=fine_grained_perception&id=0")
    page.get_by_role("button", name="Where the model zoomed in").first.click()
    frame = page.locator(".frame").bounding_box()
    page.mouse.click(frame["x"] + 0.95 * frame["width"], frame["y"] + 0.95 * frame["height"])
    left = "s => [s.scrollWidth - s.clientWidth - s.scrollLeft, s.scrollTop]"
    to_the_right, down = page.locator(".stage").evaluate(left)
    assert to_the_right < 2 and down > 300
    expect(page.locator("dialog .box")).to_have_count(1)


def test_a_phone_hints_at_more_columns_and_keeps_its_place_and_theme(page, ws):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, ws, "leaderboard?b=quiz")
    expect(page.locator(".hint").first).to_contain_text("more columns")
    page.locator("#sort-test-failed").click()
    expect(page.locator("th[aria-sort]")).to_have_count(1)
    assert page.locator(".scroll").first.evaluate("s => s.scrollLeft") > 50
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_what_a_designer_would_fix(page, ws):
    visit(page, ws, "leaderboard?b=quiz")
    heads = page.locator("th.heat").all_inner_texts()
    assert heads[:3] == ["easy\nn = 23", "medium\nn = 22", "hard\nn = 23"]
    assert [head.split()[0] for head in heads[3:]] == [str(size) for size in range(8, 20)]
    expect(page.locator("main")).to_contain_text(
        "Not like for like: Model c (failures counted wrong)"
    )
    assert "Test" not in page.inner_text("main")
    names = "Chart.getChart(document.querySelector('canvas'))?.names"
    boxes = page.wait_for_function(f"() => {names}").json_value()
    tops = sorted((box["top"], box["left"]) for box in boxes)
    assert len(set(tops)) == 3
    visit(page, ws, "leaderboard?b=zerobench")
    assert (
        page.wait_for_function(
            "() => Chart.getChart(document.querySelector('canvas'))?.scales.y.max"
        ).json_value()
        == 100
    )
    visit(page, ws, "trace?b=quiz")
    expect(page.locator("main")).to_contain_text("questions.jsonl")
    for tab in ("Curves", "Errata", "History", "Overall"):
        expect(page.get_by_role("link", name=tab)).to_have_count(0)


def test_a_caution_names_models_and_tasks_by_their_titles(page, ws):
    visit(page, ws, "leaderboard?b=armbench")
    caution = page.locator(".notice", has_text="Caution")
    expect(caution).to_contain_text("Model a")
    expect(caution).not_to_contain_text("_")
