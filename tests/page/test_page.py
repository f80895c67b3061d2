"""The page in headless Chromium, opened from disk."""

import pytest
from playwright.sync_api import expect

from support import showcase
from support.browsing import visit

VIEWS = [
    "",
    *(
        f"{view}?b={b}"
        for view in ("leaderboard", "samples", "compare", "trace")
        for b in ("nmr", "zerobench", "mmtr", "armbench")
    ),
    "suspects?b=quiz",
    "sample?b=armbench&model=alpha&against=beta&task=fine_grained_perception&id=0",
    "sample?b=zerobench&model=beta&task=zerobench&id=2&repeat=1",
]


@pytest.fixture
def ws(shown):
    return shown


def test_from_a_number_to_a_sample_to_its_trace_by_keyboard(page, ws):
    visit(page, ws, "leaderboard?b=quiz")
    page.get_by_role("link", name="87.5", exact=True).press("Enter")
    expect(page.get_by_role("status")).to_have_text("8 samples")
    page.locator("a.line").first.press("Enter")
    expect(page.locator("mark")).to_have_text("WRONGWORD")
    expect(page.locator(".reply")).to_contain_text(showcase.MARKUP)
    assert page.locator("main b, main img[onerror]").count() == 0
    expect(page.get_by_text("PRIVATE THOUGHTS")).to_be_hidden()
    page.get_by_text("Reasoning").press("Enter")
    expect(page.get_by_text("PRIVATE THOUGHTS")).to_be_visible()
    page.locator("button.picture").press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Trace this score").press("Enter")
    expect(page.locator("main")).to_contain_text(ws.row(benchmark="quiz", model="alpha")["receipt"])


def test_filters_search_and_sorting_live_in_the_address(page, ws):
    visit(page, ws, "samples?b=nmr&model=gamma")
    page.get_by_label("Status").select_option("truncated")
    truncated = ws.row(benchmark="nmr", task="burden_counting", model="gamma")["truncated"]
    expect(page.locator("a.line")).to_have_count(int(truncated))
    visit(page, ws, "samples?b=nmr&model=alpha")
    page.get_by_label("Slice").select_option("difficulty=hard")
    expect(page.get_by_role("status")).to_have_text("5 samples")
    page.get_by_label("Search").press_sequentially("grey bar")
    expect(page.get_by_role("status")).to_have_text("1 sample")
    expect(page.get_by_label("Search")).to_be_focused()
    page.reload()
    expect(page.get_by_role("status")).to_have_text("1 sample")
    visit(page, ws, "leaderboard?b=quiz")
    page.get_by_role("link", name="accuracy", exact=True).click()
    expect(page.locator("th[aria-sort=descending]")).to_have_count(1)
    page.get_by_role("link", name="accuracy").click()
    expect(page.locator("td.name").last).to_contain_text("alpha")
    expect(page.locator("main")).to_contain_text("Gamma <i>mini</i>")
    expect(page.locator("canvas")).to_be_visible()


def test_comparison_and_likely_label_errors(page, ws):
    visit(page, ws, "compare?b=quiz&model=beta&against=alpha")
    expect(page.locator(".headline")).to_contain_text("−75.0")
    expect(page.locator(".headline")).to_contain_text("p = 0.031")
    expect(page.locator("a.line")).to_have_count(6)
    page.locator("a.line").first.click()
    expect(page.locator(".reply")).to_have_text(["Answer: no", "Answer: RIGHTWORD"])
    visit(page, ws, "suspects?b=quiz")
    expect(page.locator("a.line").first).to_contain_text("3 of 3 modelsWRONGWORD")


def test_an_episode_shows_its_boxes_and_pages(page, ws):
    visit(page, ws, "sample?b=armbench&model=alpha&task=fine_grained_perception&id=0")
    assert (
        page.locator(".box").last.evaluate("box => box.style.cssText")
        == "left: 25%; top: 0%; width: 15%; height: 15%;"
    )
    visit(page, ws, "sample?b=armbench&model=alpha&task=multimodal_long_document_qa&id=0")
    expect(page.locator("figcaption")).to_have_text("Page 3")
    expect(page.get_by_alt_text("Page 3")).to_have_js_property("naturalWidth", 560)


def test_every_view_fits_a_phone_and_says_that_it_is_sample_data(page, ws):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    for view in VIEWS:
        visit(page, ws, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
        assert ("Sample data" in page.inner_text("main")) == ("quiz" not in view)
        assert "published results" not in page.inner_text("main")


def test_the_authors_table_stands_beside_a_full_size_run(page, empty_workspace, tmp_path):
    ws = empty_workspace.copy(tmp_path / "ws")
    ws.quiz(1)
    rows = [
        {"sample_id": n, "file_name": "0.png", "answer": "a", "level": 1, "response": "a"}
        for n in range(2771)
    ]
    model = {"predictions": {"mmtr/test": str(ws.write_lines("quiz/MMTR.jsonl", rows))}}
    ws.configure(benchmarks={"mmtr": {"source": "quiz"}}, models={"m": model}).evaluate(page=True)
    visit(page, ws, "leaderboard?b=mmtr")
    expect(page.locator("section", has_text="published results")).to_contain_text("41.87")


def test_a_published_folder_withholds_the_content(page, ws, tmp_path):
    ws = ws.copy(tmp_path / "ws")
    secrets = [
        b"RIGHTWORD",
        b"WRONGWORD",
        b"PRIVATE",
        b"Q3?",
        b"top shelf",
        b"totals agree",
        b"tiny star",
        b"\x89PNG",
        b"JFIF",
    ]

    def found():
        content = b"".join(
            path.read_bytes() for path in (ws / "results/report").rglob("*") if path.is_file()
        )
        return [secret for secret in secrets if secret in content]

    assert found() == secrets
    assert ws.configure(report={"publish": True}).evaluate(page=True) == ["page"]
    assert found() == []
    for view in VIEWS:
        visit(page, ws, view)
    visit(page, ws, "suspects?b=quiz")
    expect(page.locator(".empty")).to_contain_text("Withheld")
    visit(page, ws, "")
    expect(page.locator("main")).to_contain_text("arXiv:2502.09696")
    expect(page.locator("main")).to_contain_text("CC BY-NC 4.0")


def test_a_diff_as_a_page(page, ws, tmp_path):
    ws = ws.copy(tmp_path / "ws")
    ws.call("dvc", "commit", "-f")
    ws.commit()
    ws.edit("quiz/questions.jsonl", '"answer": "RIGHTWORD"', '"answer": "WRONGWORD"')
    ws.evaluate()
    ws.benchtrail("diff", "HEAD", "--html", str(tmp_path / "diff.html"))
    page.goto((tmp_path / "diff.html").as_uri())
    expect(page.locator(".versions")).to_contain_text(
        ws.call("git", "log", "-1", "--format=%h · %cs").strip()
    )
    expect(page.locator("#summary")).to_contain_text("3 got better and 0 got worse")
    expect(page.locator("#summary .gain").first).to_have_text("+12.50")
    page.locator("#summary a").first.click()
    page.locator("section:target").get_by_role("link", name="q0").click()
    expect(page.locator(":target pre.old").first).to_have_text("RIGHTWORD")
    expect(page.locator(":target pre.new").first).to_have_text("WRONGWORD")
    assert page.locator("main b, main img").count() == 0
    ws.configure(report={"publish": True})
    assert "RIGHTWORD" not in ws.benchtrail("diff", "HEAD", "--html")
