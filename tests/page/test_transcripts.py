"""Agents, tools, a model's own prompt and others' numbers, on a desktop and on a phone."""

import importlib.util
import shutil

import pytest
from playwright.sync_api import expect

from support.agent import agent
from support.browsing import follow, press, visit
from support.endpoint import Endpoint, completion
from support.toolbox import calling, running
from support.workspace import picture

AGENT = """
import base64, io, json, urllib.request as web

def ask(sample, messages, **params):
    body = json.dumps({"model": sample.model, "messages": messages} | params).encode()
    said = json.load(web.urlopen(f"{sample.base_url}/chat/completions", body))
    return said["choices"][0]["message"]["content"]

def solve(sample):
    first = ask(sample, sample.messages)
    sample.images[0].crop((0, 0, 70, 50)).save(file := io.BytesIO(), "png")
    url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    again = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": "SECRET?"}]
    more = [{"role": "assistant", "content": first}, {"role": "user", "content": again}]
    return "On reflection. " + ask(sample, [*sample.messages, *more], seed=7)

class Adapter:
    def predict(self, image, question):
        return "Answer: 1"
"""
TOOL = 'def weigh(thing: str):\n    """Weighs it."""\n    raise ValueError("SECRET scales")\n'
PAPERS = """benchmark,task,model,metric,value,source,setting
quiz,test,Giant <b>,accuracy,99.5,A report,with tools
quiz,test,Giant <b>,pass@5,100,A report,
quiz,test,plain,accuracy,1,Its card,
"""
ZOOM = "image_zoom_in_tool"
CALLS = calling(
    (ZOOM, {"bbox_2d": [500, 0, 1000, 500], "label": "corner", "img_idx": 0}),
    (ZOOM, {"bbox_2d": [0, 500, 500, 1000], "label": "speck", "img_idx": 1}),
    ("weigh", {"thing": "speck"}),
)


def answer(seen):
    if seen.body["model"] == "stubborn":
        return "<tool_call>not JSON</tool_call>"
    said = CALLS(seen) if seen.body["model"] == "tools" else "Answer: 1"
    return said if said == "Answer: 1" else completion(f"<think>PLAN</think>So $x^2$. {said}")


@pytest.fixture(scope="module")
def acting(empty_workspace, tmp_path_factory):
    endpoint = Endpoint(answer).start()
    ws = empty_workspace.copy(tmp_path_factory.mktemp("transcripts") / "ws")
    benchmarks = ws.quiz(1)
    for name, content in {
        "quiz/0.png": picture(0, (640, 640)),
        "my/shot.png": picture(90, (30, 20)),
        "agent.py": AGENT,
        "tool.py": TOOL,
        "papers.csv": PAPERS,
    }.items():
        ws.write(name, content)
    ws.write_lines("my/shots.jsonl", [{"question": "SECRET?", "answer": "3", "images": "shot.png"}])
    own = {"system": "Be brief.", "suffix": "Think first."}
    models = {
        "plain": endpoint.model(),
        "prompted": endpoint.model(**own, overrides={"quiz": {"shots": "my/shots.jsonl"}}),
        "tools": endpoint.model("tools", tools=["zoom", "tool.py:weigh"], tool_format="text"),
        "stubborn": endpoint.model("stubborn", tools=["zoom"], tool_format="text", rounds=1),
        "agent": endpoint.model(python="agent.py:solve"),
        "adapter": {"adapter": "agent.py:Adapter"},
    }
    ws.configure(benchmarks=benchmarks, models=models, report={"reported": "papers.csv"})
    ws.evaluate(page=True)
    endpoint.stop()
    return ws


def open_sample(page, ws, model, search=""):
    visit(page, ws, f"samples?b=quiz&model={model}&q={search}")
    follow(page, page.locator("a.line"))


def test_a_zoom_within_a_zoom_and_a_tool_that_raises(screen, acting):
    page = screen
    open_sample(page, acting, "tools")
    for part in (".reference", ".verdict", ".question img"):
        expect(page.locator(part)).to_be_in_viewport()
    expect(page.locator("li.model .katex")).to_have_count(3)
    expect(page.locator(".episode")).not_to_contain_text("PLAN")
    expect(page.locator(".episode")).not_to_contain_text("<tool_call>")
    expect(page.locator("li.tool").last).to_contain_text("raised")
    box = page.locator(".box").last.evaluate("box => box.style.cssText")
    assert box == "left: 50%; top: 25%; width: 25%; height: 25%;"
    page.get_by_role("button", name="The close-up").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("160 × 160")
    page.get_by_role("button", name="Close", exact=True).click()
    page.get_by_text("System prompt").click()
    expect(page.locator(".question pre")).to_contain_text(ZOOM)

    press(page, "o")
    expect(page.locator("details.turn[open]")).to_have_count(0)
    open_sample(page, acting, "tools", "scales")
    expect(page.locator("details.turn[open] mark.hit").last).to_have_text("scales")


def test_a_malformed_call_and_the_round_limit(page, acting):
    open_sample(page, acting, "stubborn")
    expect(page.locator("li.model")).to_contain_text("its call was not carried out")
    expect(page.locator("li.model .prose")).to_contain_text("not JSON")
    expect(page.locator("li.limit pre")).not_to_be_empty()


def test_an_agents_calls_and_an_adapters_reply(screen, acting):
    page = screen
    visit(page, acting, "samples?b=quiz&model=agent&q=secret")
    expect(page.locator(".snippet")).to_have_text("In the agent’s request: SECRET?")
    follow(page, page.locator("a.line"))
    titles = ["The agent asks", "Model", "The agent goes on", "Model"]
    expect(page.locator(".turn > summary strong")).to_have_text(titles)
    second = page.locator("li.request").last
    expect(second.locator(".arguments")).to_have_text("seed 7")
    expect(second.locator("img")).to_have_js_property("naturalWidth", 70)
    expect(page.locator(".reply")).to_have_text("On reflection. Answer: 1")
    expect(page.locator(".facts")).to_contain_text("200 in, 20 out, over 2 requests")
    follow(page, page.locator(".answers").get_by_role("link", name="adapter"))
    expect(page.locator(".reply")).to_have_text("Answer: 1")
    expect(page.locator(".episode")).to_have_count(0)


def test_a_model_is_shown_with_what_it_was_sent(page, acting):
    open_sample(page, acting, "prompted")
    expect(page.locator(".prompt")).to_contain_text("Think first.")
    for title in ("System prompt", "1 worked example"):
        page.get_by_text(title).click()
    expect(page.locator(".question pre")).to_have_text("Be brief.")
    expect(page.locator(".message")).to_have_text(["userSECRET?", "assistant3"])
    expect(page.locator(".message img")).to_have_js_property("naturalWidth", 30)
    visit(page, acting, "sample?b=quiz&task=test&id=q0&model=plain&against=prompted")
    expect(page.locator(".question")).not_to_contain_text("Think first.")
    page.get_by_text("prompted was asked otherwise").click()
    expect(page.locator(".question")).to_contain_text("Think first.")


def test_reported_numbers_stand_apart_with_their_sources(screen, acting):
    page = screen
    visit(page, acting, "leaderboard?b=quiz")
    expect(page.locator(".others tbody tr").first.locator("td")).to_have_text(
        ["Giant <b> reported", "99.5with tools", "100", "A report"]
    )
    expect(page.locator("table").first).not_to_contain_text("Giant")
    follow(page, page.get_by_role("link", name="outside plain’s interval here, 20.7 to 100.0"))
    expect(page.locator(".headline")).to_contain_text("Accuracy of plain")


def test_images_are_files_and_a_published_page_has_no_turn(acting, tmp_path):
    def content(ws):
        paths = (ws / "results/report").rglob("*")
        return b"".join(p.read_bytes() for p in paths if p.is_file() and "assets" not in p.parts)

    assert b"SECRET" in content(acting) and b"iVBORw0KGgo" not in content(acting)
    ws = acting.copy(tmp_path / "ws")
    ws.configure(report={"publish": True}).evaluate(page=True)
    assert not [text for text in (b"SECRET", b"PLAN", b"\x89PNG") if text in content(ws)]


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_code_and_its_figure(page, ws, endpoint):
    code = "for n in (2, 3):\n    print('<b>', n * 11)\ndisplay(images[0].resize((90, 40)))"
    endpoint.answer = running(code)
    models = {"m": endpoint.model(tools=["python"])}
    ws.configure(benchmarks=ws.quiz(1), models=models).evaluate(page=True)
    open_sample(page, ws, "m", "33")
    assert page.locator("pre.code").inner_text() == code
    expect(page.locator("li.tool pre").last).to_contain_text("<b> 22\n<b> 33")
    expect(page.get_by_alt_text("An image from python")).to_have_js_property("naturalWidth", 90)


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("chromadb"), reason="needs the retrieval extra")
def test_the_pages_that_a_query_found(page, ws, serve):
    endpoint = serve(lambda seen: agent(seen, search=True))
    armbench = {"source": "sample", "tools": True, "tasks": "multimodal_long_document_qa"}
    armbench |= {"samples": ["1"], "embedder": "sentence-transformers/all-MiniLM-L6-v2"}
    ws.configure(benchmarks={"armbench": armbench}, models={"m": endpoint.model()})
    ws.evaluate(page=True)
    visit(page, ws, "samples?b=armbench&q=seals+rocks")
    follow(page, page.locator("a.line"))
    found = page.locator("li.tool").last.locator("figcaption")
    expect(found).to_have_count(5)
    expect(found.first).to_have_text("Page 6")
