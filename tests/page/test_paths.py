"""A reader's whole paths, on a desktop and on a phone."""

import re

import pytest
from playwright.sync_api import expect

from support.browsing import follow, go_back, is_phone, press, settled, visit
from support.endpoint import Endpoint, completion, error
from support.workspace import picture

WORKING = "One more line of working, with $x^2$.\n\n" * 40
REFUSAL = "I could not make out the picture well enough to count anything, so I must decline."


def answer(seen):
    """`a` is right on every third question, and `b` on every second."""
    if seen.is_witness:
        return "1"
    model, number = seen.body["model"], int(re.search(r"Q(\d+)\?", seen.text)[1])
    if model == "judge":
        return f"I compared the totals.\nVERDICT: {'yes' if number else 'no'}"
    if model == "extractor":
        return "It spells its count out.\nAnswer: 1"
    if "Spell" in seen.text:
        return "I went through the picture twice, and a lone thing is what I saw there. Odd."
    if model == "c":
        faults = {1: error(400, "Unreadable"), 2: completion("Let me", "length")}
        return faults.get(number, REFUSAL if number in (3, 4) else "Answer: 1")
    hint = {7: "The triangle has this area by Pythagoras, in one step.", 8: "A triangle."}
    is_right = number % (3 if model == "a" else 2) == 0
    return f"{hint.get(number, '')}\n\n{WORKING}Answer: {1 if is_right else 2}"


@pytest.fixture(scope="module")
def ws(empty_workspace, tmp_path_factory):
    endpoint = Endpoint(answer).start()
    ws = empty_workspace.copy(tmp_path_factory.mktemp("paths") / "ws")
    ws.write("quiz/0.png", picture(0, (900, 900)))
    rows = [
        {"id": f"q{n}", "question": f"Q{n}? {'Count the kangaroo' * (n == 5)}", "answer": 1}
        | {"image": "0.png", "topic": ["algebra", "topology"][n % 2]}
        for n in range(96)
    ]
    rows[10]["question"] += "Take " + "a long way, " * 10 + "to $\\frac{1}{2} + \\frac{3}{4}$ more."
    ws.write_lines("quiz/questions.jsonl", rows)
    quiz = {"type": "custom", "source": "quiz"}
    first = [row["id"] for row in rows[:12]]
    models = {name: endpoint.model(name) for name in "abc"}
    models["c"]["on_failure"] = "count_wrong"
    ws.configure(
        benchmarks={
            "quiz": quiz | {"slices": "topic", "prompt": "Go step by step. {question}"},
            "blind": quiz | {"slices": "topic", "samples": first, "controls": "no_image"},
            "judged": quiz
            | {"samples": ["q0"], "scorer": "judge", "judge": "judge", "repeats": 2}
            | {"params": {"temperature": 1}},
            "spelt": quiz
            | {"limit": 1, "scorer": "number", "extractor": "extractor"}
            | {"prompt": "Spell it. {question}"},
        },
        models=models,
        judges={name: endpoint.model(name) for name in ("judge", "extractor")},
    ).evaluate(page=True)
    endpoint.stop()
    return ws


def link(page, name, **options):
    return page.get_by_role("link", name=name, **options).first


def search(page, words):
    page.get_by_label("Search").fill(words)
    page.wait_for_function("(q) => current().query.q === q", arg=words)
    settled(page)


def test_from_a_score_through_its_wrong_samples_and_back(screen, ws):
    page = screen
    visit(page, ws, "")
    expect(page.locator("a.figure").first).to_be_in_viewport()
    follow(page, page.locator("a.figure[href*='b=quiz&model=a']"))
    follow(page, link(page, "64 wrong"))
    for name in ("Next", "Previous"):
        follow(page, link(page, name))
    follow(page, page.locator("a.line").nth(35))

    together = [".reference", ".verdict .chip.wrong", ".readings", ".question img", "#step1"]
    for part in together + [".prompt", ".reply mark"] * (not is_phone(page)):
        expect(page.locator(part)).to_be_in_viewport()
    assert page.evaluate("scrollY") == 0
    if is_phone(page):
        page.locator(".reply").scroll_into_view_if_needed()
        expect(link(page, "Next")).to_be_in_viewport()

    press(page, "j" * 21 + "k")  # faster than the samples are drawn
    expect(page.get_by_role("status")).to_have_text("56 of 64")
    last = page.locator("h2 code").inner_text()
    follow(page, link(page, "Back to the list"))
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    read = page.locator("a.line", has_text="last read")
    expect(read.locator(".id")).to_have_text(last)
    expect(read).to_be_in_viewport()
    expect(read).to_be_focused()
    press(page, ["j", "Enter"])
    expect(page.get_by_role("status")).to_have_text("57 of 64")


def test_the_keyboard_alone_gets_to_a_wrong_sample_and_its_image(page, ws):
    visit(page, ws, "samples?b=quiz&model=b")
    press(page, "w")
    expect(page.get_by_role("status")).to_have_text("48 samples")
    press(page, "/")
    page.keyboard.type("pythagoras")
    expect(page.get_by_role("status")).to_have_text("1 sample")
    press(page, ["Enter", "j", "Enter"])
    expect(page.locator("h2 code")).to_have_text("q7")
    press(page, "i")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_a_chosen_model_holds_and_two_stand_side_by_side(screen, ws):
    page = screen
    visit(page, ws, "samples?b=quiz&model=a&outcome=wrong")
    follow(page, page.locator("a.line").first)
    follow(page, page.locator(".answers").get_by_role("link", name="b", exact=True))
    press(page, "j")
    expect(page.locator(".verdict h2")).to_have_text(["b"])
    expect(page.get_by_role("status")).to_have_text("2 of 64")

    follow(page, page.locator(".answers li", has_text=re.compile("^a")).get_by_text("side by side"))
    press(page, "j")
    expect(page.locator(".verdict h2")).to_have_text(["b", "a"])
    for part in page.locator(".verdict" if is_phone(page) else ".reply mark").all():
        expect(part).to_be_in_viewport()
    follow(page, page.locator(".answers").get_by_role("link", name="a", exact=True))
    expect(page.locator(".verdict h2")).to_have_text(["a", "b"])
    press(page, "m")
    expect(page.locator(".verdict h2")).to_have_text(["c", "b"])
    refusal = page.locator(".answers .answer", has_text="I could not")
    expect(refusal).to_contain_text(REFUSAL[:-1])
    assert refusal.evaluate("e => e.scrollHeight <= e.clientHeight && e.offsetWidth > 150")


def test_search_finds_every_word_and_says_where(screen, ws):
    page = screen
    visit(page, ws, "samples?b=quiz&model=a")
    for words, count, place in (
        ("step", 1, "In the reply: …"),  # and not in every prompt
        ("kangaroo ", 1, "In the question: Q5? Count the kangaroo"),
        ("topology", 48, "In the label: topic: topology"),
        ("triangle", 2, "In the reply: The triangle"),
        ('"triangle has" topology', 1, "In the reply: The triangle"),
        ("x^2 (", 0, ""),
        ("area triangle", 1, "In the reply: The triangle"),
    ):
        search(page, words)
        expect(page.locator("a.line")).to_have_count(count)
        if count:
            expect(page.locator(".snippet").first).to_contain_text(place.removesuffix("…"))
    expect(page.locator(".snippet mark")).to_have_text(["triangle", "area"])
    follow(page, page.locator("a.line"))
    page.locator(".reply").scroll_into_view_if_needed()
    expect(page.locator(".reply mark.hit").first).to_be_in_viewport()


def test_a_list_typesets_a_question_whose_formula_is_at_the_cut(page, ws):
    visit(page, ws, "samples?b=quiz&q=q10")
    expect(page.locator("a.line .katex")).to_have_count(1)
    assert "$" not in page.inner_text("a.line")


def test_faulty_replies_from_their_counts(screen, ws):
    page = screen
    for count, said in (("1 failed", "Unreadable"), ("1 truncated", "Let me")):
        visit(page, ws, "")
        follow(page, page.locator("a[href*='b=quiz']", has_text=count))
        follow(page, page.locator("a.line"))
        expect(page.locator(".verdict")).to_contain_text(count.split()[1])
        expect(page.locator(".sample")).to_contain_text(said)
    visit(page, ws, "samples?b=blind&model=c&metric=image_gain&outcome=unchanged")
    follow(page, link(page, "1 truncated"))
    expect(page.locator("a.line .id")).to_have_text(["q2"])


def test_an_answer_beside_two_marks_stays_readable(screen, ws):
    visit(screen, ws, "compare?b=quiz&model=b&against=c")
    box = screen.locator(".answer", has_text="Let me").bounding_box()
    assert box["width"] > box["height"]


def test_the_slice_and_the_metric_carry_over_to_a_comparison(screen, ws):
    page = screen
    visit(page, ws, "samples?b=blind&model=a&metric=no_image_accuracy&slice=topic%3Dalgebra")
    follow(page, link(page, "Compare"))
    page.get_by_label("Against").select_option("b")
    expect(page.locator(".big")).to_have_text("−66.7")
    expect(page.locator(".headline")).to_contain_text("No image accuracy: a 33.3, b 100.0")
    expect(page.locator(".headline")).to_contain_text("paired, on the slice topic: algebra")
    expect(page.locator("a.line")).to_have_count(4)
    page.locator("#choose-model").select_option("b")
    expect(page.locator(".big")).to_have_text("+66.7")
    follow(page, link(page, "33.3"))
    expect(page.locator(".big")).to_have_text("33.33")


def test_a_judges_and_an_extractors_replies_and_repeats(screen, ws):
    page = screen
    visit(page, ws, "samples?b=judged&model=a&q=totals")
    expect(page.get_by_role("status")).to_have_text("2 attempts")
    expect(page.locator(".snippet").first).to_contain_text("In the judge’s reply")
    follow(page, page.locator("a.line").first)
    expect(page.locator(".readings")).to_contain_text("The judge finds the reply wrong.")
    expect(page.locator(".verdict mark.hit")).to_be_visible()
    press(page, "j")
    expect(page.get_by_label("Tries").locator("[aria-current]")).to_have_text("try 2")

    visit(page, ws, "samples?b=spelt&model=a")
    follow(page, page.locator("a.line"))
    expect(page.locator(".readings")).to_contain_text("The extractor reads “1”.")
    page.get_by_text("The extractor’s reply").click()
    press(page, "m")  # it stays unfolded
    expect(page.get_by_text("It spells its count out.")).to_be_visible()


def test_back_and_sorting_keep_the_place_and_the_folds(screen, ws):
    page = screen
    page.set_viewport_size(page.viewport_size | {"height": 400})
    visit(page, ws, "leaderboard?b=blind")
    slices = page.locator("details.slices")
    slices.locator("summary").click()
    follow(page, page.locator("#sort-test-accuracy"))
    expect(slices).not_to_have_attribute("open", "")
    number = page.locator("a.figure[href*='image_gain']").last
    number.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    follow(page, number)
    assert page.evaluate("scrollY") == 0
    go_back(page)
    expect(number).to_be_focused()
    assert page.evaluate("scrollY") == place > 0
    page.reload()
    settled(page)
    assert page.evaluate("scrollY") == place
    expect(slices).not_to_have_attribute("open", "")


def test_a_file_that_fails_to_load_is_tried_again(browser, ws):
    page, failures = browser.new_page(), {"quiz.slices.js": 1, "katex.min.js": 2}

    def serve(route):
        name = route.request.url.rpartition("/")[2]
        failures[name] = failures.get(name, 0) - 1
        route.abort() if failures[name] >= 0 else route.continue_()

    page.route("**/*.js", serve)
    visit(page, ws, "leaderboard?b=quiz")
    follow(page, page.locator("a.figure").first)
    expect(page.locator("h1")).to_have_text("Not loaded")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("a.line")).to_have_count(50)
    page.close()


def test_provenance_has_the_prompts_text_and_the_tasks_titles(page, ws, shown):
    visit(page, ws, "trace?b=quiz")
    expect(page.locator(".chain pre")).to_have_text("Go step by step. {question}")
    visit(page, shown, "trace?b=armbench")
    expect(page.locator(".chain dt", has_text="fine-grained perception")).to_have_count(2)
    visit(page, shown, "samples?b=armbench&task=average")
    names = page.locator(".about > .chips").all_inner_texts()
    assert len(set(names)) == len(names) == 12


def test_an_answer_that_the_authors_rule_squashes_is_listed_as_written(
    page, empty_workspace, tmp_path
):
    ws = empty_workspace.copy(tmp_path / "ws")
    ws.write("release/images/1.jpg", picture(0, kind="jpeg"))
    row = {"id": "1", "question": "Which?", "options": ["P and R", "Q"], "answer": "A"}
    row |= {"level": 1, "subject": "logic", "image": "images/1.jpg"}
    ws.write_lines("release/data/test.jsonl", [row])
    said = ws.write_lines("m.jsonl", [{"sample_id": "1", "response": "So it is\n(A) P and R."}])
    ws.configure(
        benchmarks={"math-vision": {"source": "release", "tasks": "test"}},
        models={"m": {"predictions": {"math-vision/test": str(said)}}},
    ).evaluate(page=True)
    visit(page, ws, "samples?b=math-vision")
    follow(page, link(page, "1 where the readers disagree"))
    expect(page.locator(".answer")).to_contain_text("(A)")
    expect(page.locator(".result")).to_contain_text("but right by tolerant accuracy")
