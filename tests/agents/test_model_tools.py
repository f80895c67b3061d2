"""Zoom and a user's functions, for any model on any benchmark."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.tools import zoom
from benchtrail.inference.tools.tool import Call, Refusal

from support.toolbox import calling, results
from support.workspace import picture

ZOOM = "image_zoom_in_tool"
FUNCTIONS = '''
from typing import Literal

from PIL import Image

import palette

def draw(images, colour: Literal["red", "blue"], side: int = 2) -> list:
    """Paint a square."""
    open("ran.log", "a").write("x")
    return [f"{len(images)} {palette.WORD} {10 // side}", Image.new("RGB", (side, side), colour)]
'''


def zoomed(form, size, box):
    image = {"sha256": "0", "format": "png", "width": size[0], "height": size[1]}
    call = Call(ZOOM, {"bbox_2d": box}, str, [image], slice(0, 1), [image], [])
    return zoom.Zoom(form, {})._zoomed(call)["images"][0]["recipe"]


@pytest.mark.parametrize(
    ("form", "size", "box", "crop", "to"),
    [
        ("zoom", (2000, 1000), [0, 0, 500, 700], [0, 0, 1000, 700], [992, 704]),
        ("zoom", (2000, 1000), [-50, 900, 100, 1200], [0, 900, 200, 1000], [736, 384]),
        ("zoom", (1000, 1000), [496, 492, 504, 508], [484, 468, 516, 532], [384, 736]),
        ("zoom", (6000, 4000), [0, 0, 1000, 1000], [0, 0, 6000, 4000], [4384, 2912]),
        ("zoom_pixels", (2000, 1000), [100, 100, 400, 200], [100, 100, 400, 200], [308, 112]),
        ("zoom_pixels", (2000, 1000), [0, 0, 30, 30], [0, 0, 30, 30], [56, 56]),
    ],
)
def test_each_form_of_zoom_has_its_geometry(form, size, box, crop, to):
    assert zoomed(form, size, box) == {"crop": crop, "size": to, "format": "png"}


@given(
    st.sampled_from(list(zoom.FORMS)),
    st.tuples(st.integers(1, 9000), st.integers(1, 9000)),
    st.lists(st.integers(-100, 1100) | st.floats(), min_size=4, max_size=4),
)
def test_any_box_gives_a_crop_within_the_image_or_a_refusal(form, size, box):
    try:
        recipe = zoomed(form, size, box)
    except Refusal:
        return
    (left, top, right, bottom), (width, height) = recipe["crop"], recipe["size"]
    assert 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]
    assert width % zoom.FORMS[form].patch == height % zoom.FORMS[form].patch == 0
    assert zoom.FORMS[form].fewest_pixels <= width * height <= zoom.MOST_PIXELS


@pytest.mark.parametrize("form", ["native", "text"])
def test_a_zoom_within_a_zoom_is_compared_with_no_tools(ws, endpoint, form):
    box = {"bbox_2d": [0, 0, 500, 500], "label": "corner"}
    looking = calling((ZOOM, box | {"img_idx": 0}), (ZOOM, box | {"img_idx": 1}))
    endpoint.answer = lambda seen: looking(seen) if ZOOM in str(seen.body) else "2"
    models = {"m": endpoint.model(tools=["zoom"], tool_format=form), "plain": endpoint.model()}
    benchmarks = ws.quiz(8)
    ws.write("quiz/0.png", picture(0, (400, 200)))
    ws.configure(benchmarks=benchmarks, models=models).evaluate(page=True)
    last = next(s for s in endpoint.take() if len(s.images) == 3 and "Q0?" in s.text)
    assert [last.picture(at).size for at in range(3)] == [(400, 200), (736, 384), (736, 384)]
    assert ("tools" in last.body, "<tools>" in last.text) == (form == "native", form == "text")

    assert ws.row(model="m")["protocol"] == f"tools zoom ({form}, 30 rounds)"
    assert ws.value(model="m", metric="tool_calls") == 2
    assert ",24,2400,240," in (ws / "results/costs.csv").read_text()
    assert "+100.0" in ws.benchtrail("compare", "m", "plain")
    assert "Image 2 is a close-up of image 1" in ws.benchtrail(
        "trace", "quiz", "m", "--sample", "q0"
    )
    ws.benchtrail("bundle", "-o", "b.zip")
    ws.benchtrail("audit", "b.zip")


@pytest.mark.parametrize("form", ["native", "text"])
def test_rounds_are_all_carried_out_and_then_the_model_is_told(ws, endpoint, form):
    endpoint.answer = calling(*[(ZOOM, {"bbox_2d": [0, 0, 8, 8]})] * 9)
    model = endpoint.model(tools="zoom_pixels", tool_format=form, rounds=2)
    ws.append("config/prompts/tools-spent.txt", "Go on.")
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).evaluate()
    told = ["all your tool calls" in seen.text for seen in endpoint.take()]
    assert (told, len(results(ws))) == ([False, False, True], 2)
    assert ws.lines("responses")[0]["ended"] == "round limit"
    assert "edited tools prompt" in ws.row()["protocol"]


def test_a_faulty_call_costs_a_turn_and_not_the_sample(ws, endpoint):
    calls = [("nothing", {}), (ZOOM, [1]), (ZOOM, {"bbox_2d": [5, 5, 1, 1]})]
    calls += [(ZOOM, {"bbox_2d": [0, 0, 9, 9], "img_idx": 7}), ("later", {})]
    script = calling(*calls)
    endpoint.answer = lambda seen: script(seen).replace('"later"', "later")
    model = endpoint.model(tools=["zoom"], tool_format="text", system="Be brief.")
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).evaluate()
    last = endpoint.take()[-1]
    assert last.body["messages"][0]["content"].startswith("Be brief.\n\n# Tools")
    assert (last.text.count("<tool_response>\nError: "), ws.value()) == (5, 100)


@pytest.fixture
def drawing(ws, endpoint):
    def configure(*calls):
        ws.write("my/tools.py", FUNCTIONS)
        ws.write("my/palette.py", "WORD = 'painted'")
        endpoint.answer = calling(*(("draw", arguments) for arguments in calls))
        model = endpoint.model(tools=["my/tools.py:draw", "zoom"])
        return ws.configure(benchmarks=ws.quiz(1), models={"m": model})

    return configure


def test_a_function_is_described_by_its_signature_and_is_run_once(drawing, endpoint):
    ws = drawing({"colour": "red"}, {"colour": "blue", "side": "5"}, {"colour": "green"})
    ws.evaluate()
    last = endpoint.take()[-1]
    described = last.body["tools"][1]["function"]
    assert (described["name"], described["description"]) == ("draw", "Paint a square.")
    assert list(described["parameters"]["properties"]) == ["colour", "side"]
    assert described["parameters"]["required"] == ["colour"]
    assert [last.picture(at).getpixel((0, 0)) for at in (1, 2)] == [(255, 0, 0), (0, 0, 255)]
    texts = [result["text"] for result in results(ws)]
    assert texts == [
        "1 painted 5",
        "2 painted 2",
        "Error: colour: Input should be 'red' or 'blue'.",
    ]

    ws.append("my/tools.py", "\nraise SystemExit")
    assert "my/tools.py has changed" in ws.benchtrail("audit", status=1)
    ws.write("my/tools.py", FUNCTIONS)
    (ws / "results/responses/quiz/m.jsonl").unlink()
    ws.evaluate(page=True)
    assert "2 painted 2" in ws.benchtrail("trace", "quiz", "m", "--sample", "q0")
    ws.benchtrail("bundle", "-o", "b.zip")
    assert ((ws / "ran.log").read_text(), endpoint.take()) == ("xx", [])


def test_an_edit_of_a_function_buys_only_the_turns_that_differ(drawing, endpoint):
    ws = drawing({"colour": "red"})
    ws.evaluate()
    endpoint.take()
    ws.append("my/tools.py", "# only a comment")
    ws.evaluate()
    assert endpoint.take() == []
    ws.write("my/palette.py", "WORD = 'drawn'")
    ws.evaluate()
    assert ["1 drawn 5" in seen.text for seen in endpoint.take()] == [True]


def test_a_functions_error_goes_to_the_model_and_into_the_protocol(drawing):
    ws = drawing({"colour": "red", "side": 0})
    ws.evaluate()
    assert results(ws)[0]["text"].startswith("Error: ZeroDivisionError")
    assert "the tool draw raised errors" in ws.row()["protocol"]


@pytest.mark.parametrize(
    ("old", "new", "words", "bought"),
    [
        ("side: int", "side", "needs a type for side", 0),
        ('"""Paint a square."""', "", "needs a docstring", 0),
        ("import palette", "import nowhere", "No module named 'nowhere'", 0),
        ('"ran.log", "a"', '"gone.txt"', "draw is broken: FileNotFoundError", 1),
        ("open(", "__import__('os')._exit(1) or (", "draw is broken: its Python crashed", 1),
    ],
)
def test_a_broken_function_is_never_a_score(drawing, endpoint, old, new, words, bought):
    ws = drawing({"colour": "red"})
    ws.edit("my/tools.py", old, new)
    with pytest.raises(BenchtrailError, match=words):
        ws.evaluate()
    assert len(endpoint.take()) == bought


@pytest.mark.parametrize(
    ("tools", "words"),
    [
        (["zom"], "Did you mean 'zoom'?"),
        (["zoom", "zoom_pixels"], "two tools of one name"),
        ({"zoom": 1}, "list them"),
    ],
)
def test_a_faulty_list_is_refused(ws, endpoint, tools, words):
    ws.configure(benchmarks=ws.quiz(1), models={"m": endpoint.model(tools=tools)})
    assert words in ws.benchtrail("plan", status=3)


def test_listed_tools_replace_a_benchmarks_own(ws, endpoint):
    armbench = {"source": "sample", "limit": 1, "tools": True}
    model = endpoint.model(tools=["zoom"])
    ws.configure(benchmarks={"armbench": armbench}, models={"m": model}).evaluate()
    offered = {
        json.dumps([tool["function"]["name"] for tool in s.body["tools"]]) for s in endpoint.take()
    }
    assert offered == {f'["{ZOOM}"]'}
    assert not any("no tools" in row["protocol"] for row in ws.summary())


def test_a_box_in_pixels_is_read_on_the_image_as_it_was_sent(ws, endpoint):
    endpoint.answer = calling((ZOOM, {"bbox_2d": [250, 0, 500, 250]}))
    model = endpoint.model(tools="zoom_pixels", image_limits={"max_side": 500})
    ws.configure(benchmarks=ws.quiz(1), models={"m": model})
    ws.write("quiz/0.png", picture(0, (2000, 1000)))
    ws.evaluate()
    assert results(ws)[0]["images"][0]["recipe"]["crop"] == [1000, 0, 2000, 1000]


@pytest.mark.parametrize(("form", "end"), [("native", "</tool_call>"), ("text", "")])
def test_a_call_that_the_server_left_in_the_text_or_cut_at_its_tag_is_made(ws, endpoint, form, end):
    call = json.dumps({"name": ZOOM, "arguments": {"bbox_2d": [0, 0, 500, 500]}})
    endpoint.answer = lambda seen: "1" if len(seen.images) == 2 else f"<tool_call>{call}{end}"
    model = endpoint.model(tools="zoom", tool_format=form)
    ws.configure(benchmarks=ws.quiz(1), models={"m": model}).evaluate()
    assert (ws.value(), ws.value(metric="tool_calls")) == (100, 1)
