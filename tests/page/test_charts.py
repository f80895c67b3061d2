"""Intervals, costs, sweeps and history, drawn so that they compare."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from support.browsing import follow, go_back, press, settled, visit
from support.endpoint import Endpoint

CHART = "Chart.getChart(document.querySelector('canvas'))"
PRICES = {"cheap": 1, "cheaper": 0.5, "cheapest": 0.1, "thrifty": 2, "dear": 1000, "free": 0}
RIGHT = {"200-cot": 12, "100-cot": 9, "1e-4": 8, "dear": 7}  # of 40; the others have 5 or 6


def answer(seen):
    model, number = seen.body["model"], int(re.search(r"Q(\d+)\?", seen.text)[1])
    return f"Answer: {int(number < RIGHT.get(model, 5 + len(model) % 2))}"


@pytest.fixture(scope="module")
def charted(empty_workspace, tmp_path_factory):
    endpoint = Endpoint(answer).start()
    ws = empty_workspace.copy(tmp_path_factory.mktemp("charts") / "ws")
    priced = {
        name: endpoint.model(name, prices={"input": price, "output": 0}, benchmarks="quiz")
        for name, price in PRICES.items()
    }
    sweeps = {
        "ckpt": endpoint.model(
            "{step}-{style}",
            matrix={"style": ["direct", "cot"], "step": [100, 200, 300]},
            benchmarks="quiz",
        ),
        "tuned": endpoint.model("{lr}", matrix={"lr": ["1e-5", "3e-5", "1e-4"]}),
    }
    benchmarks = ws.quiz(40)
    benchmarks["other"] = benchmarks["quiz"] | {"limit": 10}
    ws.configure(benchmarks=benchmarks, models=priced | sweeps).evaluate(page=True)
    endpoint.stop()
    return ws


def test_intervals_share_an_axis_that_is_no_wider_than_they_need(screen, charted):
    for view, column in (("leaderboard?b=quiz", ".bars"), ("", ".compact:last-child")):
        visit(screen, charted, view)
        ticks = list(map(float, screen.locator(f"th{column} .ruler span").all_inner_texts()))
        assert ticks[-1] <= 60
        for bar in screen.locator(f"td{column} .interval").all():
            axis, drawn = bar.bounding_box(), bar.locator(".range").bounding_box()
            ends = (drawn["x"] - axis["x"] + width for width in (0, drawn["width"]))
            read = [ticks[0] + end / axis["width"] * (ticks[-1] - ticks[0]) for end in ends]
            written = re.findall(r"\d+\.\d", bar.get_attribute("aria-label"))
            assert read == pytest.approx(list(map(float, written)), abs=0.2)


def test_each_cost_is_written_and_has_its_own_place(screen, charted):
    page = screen
    visit(page, charted, "leaderboard?b=quiz")
    costs = page.locator(".costs")
    written = ["0", "0.0004", "0.002", "0.004", "0.008", "4.00"]
    expect(costs.locator("td:last-child")).to_have_text(written)
    expect(costs).to_contain_text("for lack of prices or token counts: ckpt-200-cot,")
    expect(costs).to_contain_text("since a log scale has no zero: free.")
    places = sorted(dot.bounding_box()["x"] for dot in costs.locator(".dot").all())
    assert len(places) == 5 and all(b - a > 10 for a, b in pairwise(places))
    costs.get_by_role("link", name="dear, for 4.00: 17.5").click()
    expect(page.locator(".headline")).to_contain_text("Accuracy of dear")


def test_a_chart_follows_the_systems_colours(page, charted):
    visit(page, charted, "leaderboard?b=quiz")
    picture = "document.querySelector('canvas').toDataURL()"
    page.emulate_media(color_scheme="dark")
    page.reload()
    settled(page)
    dark = page.evaluate(picture)
    page.emulate_media(color_scheme="light")
    page.wait_for_function(f"(dark) => {picture} !== dark", arg=dark)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"(dark) => {picture} === dark", arg=dark)


def test_a_sweep_opens_on_its_own_axis(page, charted):
    visit(page, charted, "curves?b=other")
    expect(page.locator("#choose-x option")).to_have_text(["lr"])
    assert page.evaluate(f"{CHART}.scales.x.type") == "logarithmic"
    for sweep, axis, scale in (
        ("lr = 3e-5", "lr", "logarithmic"),
        ("step = 100", "step", "linear"),
    ):
        visit(page, charted, "leaderboard?b=quiz")
        follow(page, page.get_by_role("link", name=sweep).first)
        expect(page.locator("#choose-x")).to_have_value(axis)
        assert page.evaluate(f"{CHART}.scales.x.type") == scale


def test_from_an_ablations_best_point_to_its_samples_and_its_rivals(screen, charted):
    page = screen
    visit(page, charted, "curves?b=quiz")
    best = page.locator(".dot.best")
    best.focus()
    expect(best.get_by_role("tooltip")).to_have_text(
        "ckpt-200-cot, the best of its sweep, step = 200, style = cot: 30.0 "
        "(95% interval 18.1 to 45.4)"
    )
    press(page, ["Enter"])
    expect(page.locator(".big")).to_have_text("30.00")
    go_back(page)

    follow(page, page.get_by_role("button", name="ckpt, style = cot"))
    expect(page.locator(".dot")).to_have_count(3)
    assert "ckpt, style = cot" not in page.evaluate(f"{CHART}.data.datasets.map((d) => d.label)")
    page.get_by_label("Along").select_option("style")
    expect(page.locator(".grid td.name")).to_have_text(["direct", "cot"])
    expect(page.locator(".grid th")).to_have_count(4)
    follow(page, page.locator(".grid").get_by_role("link", name="−7.5, p = 0.25"))
    expect(page.locator(".headline")).to_contain_text("ckpt-100-cot 22.5, ckpt-200-cot 30.0")
    expect(page.locator("a.line")).to_have_count(3)


def test_a_long_history(screen, long_history):
    page = screen
    visit(page, long_history, "history?b=quiz")
    expect(page.locator("main")).to_contain_text("the best 8 of 9 models")
    follow(page, page.get_by_role("link", name="Next"))
    expect(page.locator("tbody tr").last).to_contain_text("first result")
    page.locator("#choose-only").select_option("m8")
    expect(page.locator("tbody tr")).to_have_count(7)
    expect(page.locator(".dot").last).to_have_attribute(
        "aria-label", re.compile(r"m8, v6: 100\.0 .*temperature 0\.5 → 0\.6")
    )
    follow(page, page.locator("tbody a.figure"))
    expect(page.locator(".big")).to_have_text("100.00")


@pytest.fixture(scope="module")
def long_history(empty_workspace, tmp_path_factory):
    endpoint = Endpoint(lambda s: f"Answer: {1 + round(10 * s.body['temperature']) % 2}").start()
    ws = empty_workspace.copy(tmp_path_factory.mktemp("history") / "ws")
    for version in range(7):
        model = endpoint.model(params={"temperature": version / 10})
        ws.configure(benchmarks=ws.quiz(1), models={f"m{n}": model for n in range(9)}).evaluate()
        ws.commit(f"v{version}")
    ws.evaluate(page=True)
    endpoint.stop()
    return ws
