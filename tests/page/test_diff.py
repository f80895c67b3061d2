"""The page of a diff, on a desktop and on a phone."""

import pytest
from playwright.sync_api import expect

from support.browsing import open_diff
from support.endpoint import Endpoint


@pytest.fixture(scope="module")
def changed(empty_workspace, tmp_path_factory):
    """A model gets 15 questions wrong and changes its judgements. One goes, and one comes."""

    def answer(seen):
        if "<start_of_" in seen.text:
            return f"<answer>Answer {1 + seen.body['temperature']} is better</answer>"
        return "Answer: SECRET" if seen.body["temperature"] else "Answer: 1"

    endpoint = Endpoint(answer).start()
    ws = empty_workspace.copy(tmp_path_factory.mktemp("diff") / "ws")
    benchmarks = ws.quiz(15) | {"armbench": {"source": "sample"}}
    for temperature, other in ((0, "leaver"), (1, "joiner")):
        models = {
            "m": endpoint.model(label="Our model", params={"temperature": temperature}),
            other: endpoint.model(other, benchmarks="quiz"),
        }
        ws.configure(benchmarks=benchmarks, models=models).evaluate()
        ws.benchtrail("bundle", "-o", f"v{temperature}.zip")
    endpoint.stop()
    return ws


def test_from_the_summary_to_the_last_sample_that_moved(screen, changed):
    page = screen
    open_diff(page, changed, "v0.zip")
    expect(page.locator(".unpaired li")).to_have_text(
        ["joiner on quiz accuracy 100.00", "leaver on quiz accuracy 100.00"]
    )
    page.get_by_role("link", name="quiz: accuracy").click()
    section = page.locator("section:target")
    expect(section.locator("h2")).to_contain_text("Our model on quiz")
    for number in section.locator("td.number").all():
        expect(number).to_be_in_viewport(ratio=0.99)
    section.get_by_text("7 more").click()
    section.get_by_role("link", name="q14").click()
    expect(page.locator(":target pre.new").first).to_have_text("Answer: SECRET")

    armbench = page.locator("[id='armbench/m']")
    armbench.get_by_text("By slice").click()
    expect(armbench).to_contain_text("fine-grained perception, form: ")
    assert not any("_" in name for name in armbench.locator("td, h2, h3").all_text_contents())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_published_diff_names_the_samples_and_withholds_their_texts(screen, changed, tmp_path):
    ws = changed.copy(tmp_path / "ws").configure(report={"publish": True})
    open_diff(screen, ws, "v0.zip")
    screen.get_by_role("link", name="q0", exact=True).click()
    expect(screen.locator(":target h3")).to_contain_text("accuracy: lost")
    assert not any(text in screen.content() for text in ("SECRET", "Q0?"))
