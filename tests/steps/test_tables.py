"""Tables as their authors publish them, and the scorers that they call for."""

import base64
import csv
import io
import json
import tracemalloc
from collections import defaultdict

import pyarrow as pa
import pytest
from PIL import Image, ImageDraw
from pyarrow import parquet

from benchtrail.core.errors import BenchtrailError
from benchtrail.data import tables

from support import cases
from support.hub import Hub
from support.workspace import encoded, picture

ROW = {"id": "1", "question": "Which?", "answer": "red"}
COLOURS = {"_type": "ClassLabel", "names": ["red", "blue"]}


def as_parquet(rows, **features):
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(pa.Table.from_pylist(rows, metadata=metadata), buffer := io.BytesIO())
    return buffer.getvalue()


def as_tsv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), delimiter="\t")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def inline(content):
    return base64.b64encode(content).decode()


@pytest.fixture
def run(ws, endpoint):
    """Evaluates a source of these files, and gives its samples."""

    def evaluate(files, says="Answer: red", model=(), **settings):
        for name, content in files.items():
            ws.write(f"quiz/{name}", content)
        endpoint.answer = says
        quiz = {"type": "custom", "source": "quiz", "text_only": True} | settings
        ws.configure(benchmarks={"quiz": quiz}, models={"m": endpoint.model(**dict(model))})
        ws.evaluate()
        assert "Every number follows" in ws.benchtrail("audit")
        return ws.lines("samples", "quiz")

    return evaluate


def test_every_case_of_reading(ws):
    groups = defaultdict(list)
    for at, case in enumerate(cases("reading")):
        groups[case["scorer"], case.get("multiple", False)].append(case | {"id": str(at)})
    benchmarks, predictions = {}, {}
    for at, ((scorer, multiple), group) in enumerate(groups.items()):
        rows = [
            {"id": c["id"], "question": "?", "answer": c["reference"], "options": c.get("options")}
            for c in group
        ]
        ws.write_lines(f"b{at}/q.jsonl", rows)
        replies = [
            {"sample_id": c["id"], "response": c["reply"], "finish_reason": c.get("finish_reason")}
            for c in group
        ]
        ws.write_lines(predictions.setdefault(f"b{at}/test", f"p{at}.jsonl"), replies)
        given = {"source": f"b{at}", "scorer": scorer, "multiple": multiple}
        benchmarks[f"b{at}"] = {"type": "custom", "text_only": True, **given}
    ws.configure(benchmarks=benchmarks, models={"m": {"predictions": predictions}}).evaluate()
    scored = [line for name in benchmarks for line in ws.lines("scores", f"{name}/m")]
    wanted = {c["id"]: (c["reply"], c["right"]) for group in groups.values() for c in group}
    assert {s["sample_id"]: (wanted[s["sample_id"]][0], s["score"] == 1) for s in scored} == wanted
    assert all(line["rule"] and line["span"] for line in scored if line["score"])


@pytest.mark.parametrize(
    ("scorer", "answer", "says", "score"),
    [
        ("exact", ["Bolt Ltd", "Bolt"], "Bolt", 100),
        ("anls", "['Bolt Ltd' 'Bolt']", "The sender is Bolt.", 100),
        ("exact", "['a', 'b']", "Answer: ['a', 'b']", 100),
        ("exact", "[2, 5]", "2", 0),
        ("anls", "['cat', 'dog']", "['cat', 'dog']", 100),
        ("exact", "['two', 2]", "two", 100),
        ("exact", r"['\frac{1}{2}', '\theta']", r"\theta", 100),
        ("exact", [2, 5], "2", 0),
        ("exact", [2, 5], "[2, 5]", 100),
        ("exact", ["2", "5"], "5", 100),
        ("number", [2, 5], "5", 100),
        ("relaxed", "200", "About 210.", 100),
        ("relaxed", "200", "210.1", 0),
        ("relaxed", "0", "0.01", 0),
        ("relaxed", "Yes", "yes.", 100),
        ("contains", ["stop", "halt"], "The sign says HALT in red.", 100),
        ("contains", "12", "It reads 120, then 12.5 and -12.", 0),
        ("contains", "cat", "<think>A cat?</think>An odd location.", 0),
        ("contains", "cat", "A cat, I thought.\nAnswer: dog", 0),
        ("contains", "停止", "牌子上写着停止。", 100),
    ],
)
def test_references_and_scorers(ws, run, scorer, answer, says, score):
    run({"q.jsonl": as_lines(ROW | {"answer": answer})}, says, scorer=scorer)
    assert ws.value() == score


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ({"text": ["red", "blue"], "label": ["A", "B"]}, "B"),
        ({"text": ["red", "blue"], "label": ["1", "2"]}, "2"),
        ("{'text': ['red', 'blue'], 'label': ['A', 'B']}", "blue"),
        ([{"label": "A", "text": "red"}, {"label": "B", "text": "blue"}], ["B"]),
        ("[['red', 'blue']]", "(B)"),
        ({"A": "red", "C": "blue"}, "C"),
        (["(A)red", "(B)blue"], "B"),
        (["（A） red", "（B） blue"], "（B）"),
        (["A.red", "B.blue"], "B.blue"),
        (["Ａ、red", "Ｂ、blue"], "B"),
    ],
)
def test_options_get_one_label(run, options, answer):
    rows = as_lines(ROW | {"choices": options, "answer": answer})
    (sample,) = run({"q.jsonl": rows}, scorer="choice")
    assert (sample["fields"]["options"], sample["answer"]) == ("A. red\nB. blue", "B")


@pytest.mark.parametrize(
    "options", [["A.D. 100", "B.C. 200"], ["A:B", "B:C"], ["A、B", "B、C"], ["a.png", "b.png"]]
)
def test_what_only_looks_like_a_label_stays(run, options):
    (sample,) = run(
        {"q.jsonl": as_lines(ROW | {"options": options, "answer": "A"})}, scorer="choice"
    )
    assert sample["fields"]["option a"] == options[0]


def test_class_labels_go_by_name(ws, run):
    rows = [ROW | {"answer": 0, "kind": 1, "options": ["red", "blue"]}]
    files = {"q.parquet": as_parquet(rows, answer=COLOURS, kind=COLOURS)}
    assert run(files, slices=["kind"])[0]["answer"] == "red"
    assert ws.value(slice="kind=blue") == 100
    assert run(files, scorer="choice", answer_is="index_from_0")[0]["answer"] == "A"
    with pytest.raises(BenchtrailError, match="withheld"):
        run({"q.parquet": as_parquet([ROW | {"answer": -1}], answer=COLOURS)})


def test_choice_and_open_rows_share_a_table(ws, run, endpoint):
    rows = [
        ROW | {"choices": None},
        ROW | {"id": "2", "choices": ["blue", "red"]},
        ROW | {"id": "3", "choices": ["red", "blue", "red"]},
    ]
    with pytest.raises(BenchtrailError, match="scorer: auto"):
        run({"q.jsonl": as_lines(*rows)}, scorer="choice")
    run({}, scorer="auto")
    assert ws.value() == 100
    assert sorted("letter" in seen.text for seen in endpoint.seen) == [False, True, True]


@pytest.mark.parametrize("answer", ["A,C", "AC", "A C", ["C", "A"], "['A', 'C']", "red; blue"])
def test_several_right_options(ws, run, answer):
    files = {"q.jsonl": as_lines(ROW | {"options": ["red", "tan", "blue"], "answer": answer})}
    with pytest.raises(BenchtrailError, match=r"multiple: true|names no option"):
        run(files, scorer="choice")
    assert run(files, "Answer: C and A", scorer="choice", multiple=True)[0]["answer"] == "A,C"
    assert ws.value() == 100


SHARDS = {
    f"data/test-0000{at}-of-00002.parquet": as_parquet(
        [ROW | {"id": str(at), "image": {"bytes": picture(at), "path": None}}]
    )
    for at in range(2)
}


@pytest.mark.parametrize("file", [None, "data/test-*.parquet", list(SHARDS)])
def test_every_shard_is_read(run, file, capsys):
    assert len(run(SHARDS, file=file, text_only=False)) == 2
    assert "warning" not in capsys.readouterr().err


def test_a_lone_shard_stops_and_a_new_one_is_noticed(run):
    first, second = ({name: content} for name, content in SHARDS.items())
    with pytest.raises(BenchtrailError, match="only 1 of 2 shards"):
        run(first, file="data/test-*.parquet")
    assert len(run({}, file="data/test-*.parquet", accept=["some_shards"])) == 1
    assert len(run(second, file="data/test-*.parquet", accept=["some_shards"])) == 2
    with pytest.raises(BenchtrailError, match=r"matches no file.*test-00000"):
        run({}, file="data/val-*.parquet")


def test_shards_and_images_at_the_root_come_from_the_hub(ws, endpoint, tmp_path, monkeypatch):
    rows = as_lines(ROW | {"image": "images/1.png"}).encode()
    for name, content in (SHARDS | {"data/q.jsonl": rows, "images/1.png": picture(7)}).items():
        (path := tmp_path / "upstream" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    hub = Hub(tmp_path / "upstream").start()
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    table = {"type": "custom", "source": "hub", "repo": "some/set"}
    benchmarks = {"a": table | {"file": "data/*.parquet"}, "b": table | {"file": "data/q.jsonl"}}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}).snakemake()
    hub.stop()
    assert {seen.images[0][1] for seen in endpoint.seen} == {picture(0), picture(1), picture(7)}
    assert "Every number follows" in ws.benchtrail("audit")


def test_a_table_of_vlmevalkit(ws, run, endpoint):
    images = [picture(1, kind=kind) for kind in ("webp", "gif", "bmp", "jpeg")]
    cells = ["2", *map(inline, images[:3]), str([inline(images[3])] * 2)]
    row = {
        "question": "Which?",
        "hint": "Look up.",
        "A": "red",
        "B": "None",
        "C": "",
        "answer": "A",
    }
    rows = [{"index": at, **row, "image": cell} for at, cell in enumerate(cells)]
    samples = run({"Q.TSV": as_tsv(rows)}, scorer="choice", accept="unsent_columns")
    assert [sample["sample_id"] for sample in samples] == [*"01234"]
    assert samples[0]["images"] == samples[2]["images"] and len(samples[4]["images"]) == 2
    assert not any("image" in sample["fields"] for sample in samples[1:])
    run({}, scorer="choice", text_only=False, prompt="{hint} {question}", samples=["0"])
    assert endpoint.seen[-1].text.startswith("Look up.") and ws.value() == 100


BARE = {"question": "Which?", "answer": "red"}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        {"7": BARE, "8": BARE},
        {"name": "val", "data": [BARE | {"questionId": 7}, BARE | {"questionId": 8}]},
        {name: {"7": cell, "8": cell} for name, cell in BARE.items()},
        [BARE | {"pid": "7"}, BARE | {"pid": "8"}],
    ],
)
def test_the_shapes_of_json(run, document, indent):
    samples = run({"val.json": json.dumps(document, indent=indent), "dataset_info.json": "{}"})
    assert [sample["sample_id"] for sample in samples] == ["7", "8"]


def test_a_key_that_is_there_twice_loses_no_sample(run):
    with pytest.raises(BenchtrailError, match="the key '7' is there twice"):
        run({"q.json": json.dumps({"7": BARE, "8": BARE}).replace("8", "7")})


def test_an_id_that_repeats_can_be_given_up(run):
    files = {"q.csv": "question_id,question,answer\n1,One?,1\n1,Two?,2\n"}
    with pytest.raises(BenchtrailError, match="id: false"):
        run(files)
    assert len(run(files, columns={"id": False})) == 2


def test_a_dot_reaches_through_a_list(ws, run):
    row = BARE | {"answers": [{"answer": "tan"}, {"answer": "red"}]}
    run(
        {"q.json": json.dumps({"data": [row]}).replace(", ", ",\n")},
        columns={"answer": "answers.answer"},
    )
    assert ws.value() == 100


def test_options_in_the_question_are_noticed(ws, run):
    row = ROW | {"question": "Which? A. red B. blue C. tan", "answer": "(A), (C)"}
    run({"q.jsonl": as_lines(row)}, "Answer: C and A", scorer="auto", multiple=True)
    assert ws.value() == 100


def test_an_empty_image_column_keeps_the_numbers_of_the_others(run, endpoint):
    images = {"image_1": None, "image_2": inline(picture(2)), "image_3": inline(picture(3))}
    row = ROW | {"question": "<image 3> or <image 2>"} | images
    run({"q.jsonl": as_lines(row)}, interleave=True, text_only=False)
    assert [content for _, content in endpoint.seen[0].images] == [picture(3), picture(2)]


def test_made_ids_outlast_new_rows_and_corrections(run):
    first = run({"q.csv": "question,answer\nOne?,1\nTwo?,2\nTwo?,2\n"})
    second = run({"q.csv": "question,answer\nNew?,0\nTwo?,2\nOne?,9\n"})
    ids = [sample["sample_id"] for sample in first]
    assert len({*ids}) == 3 and [s["sample_id"] for s in second[1:]] == [ids[1], ids[0]]


@pytest.mark.parametrize("form", [lambda rows: as_lines(*rows), as_tsv, as_parquet])
def test_a_dot_reaches_into_a_column(ws, run, endpoint, form):
    rows = [{"qa": {"q": "Which?", "a": "red"}, "metadata": {"task": "T", "note": "Look."}}]
    files, columns = {"q.csv": form(rows)}, {"question": "qa.q", "answer": "qa.a"}
    run(files, columns=columns, slices=["metadata.task"])
    assert ws.value(slice="metadata.task=T") == 100
    run({}, columns=columns, prompt="{metadata.note} {question}")
    assert endpoint.seen[-1].text == "Look. Which?"
    with pytest.raises(BenchtrailError, match=r"Did you mean 'metadata\.task'"):
        run({}, columns=columns, slices=["metadata.tsak"])
    with pytest.raises(BenchtrailError, match="cannot show the answer"):
        run({}, columns=columns, prompt="{qa.a} {question}")


def test_a_path_starts_at_the_table_or_else_at_the_root(run, endpoint):
    files = {"data/q.jsonl": as_lines(ROW | {"image": "images/1.png"}), "images/1.png": picture(1)}
    run(files, text_only=False)
    run({"data/images/1.png": picture(2)}, text_only=False)
    assert [seen.images[0][1] for seen in endpoint.seen] == [picture(1), picture(2)]


def test_a_decoded_image_stands_in_for_a_missing_file(run, endpoint):
    row = ROW | {"image": "images/1.jpg", "decoded_image": {"bytes": picture(3)}}
    run({"q.parquet": as_parquet([row])}, text_only=False)
    assert endpoint.seen[0].images[0][1] == picture(3)


def test_images_stand_where_they_are_mentioned(run, endpoint):
    def sent():
        images = iter(content for _, content in endpoint.seen[-1].images)
        return [part.get("text") or next(images) for part in endpoint.seen[-1].parts()]

    images = {f"image_{n}": {"bytes": picture(n)} for n in (1, 2, 3)} | {"image_4": None}
    row = ROW | {"question": "Is <image 2> like <image1>, or <image 2>?"} | images
    settings = {"interleave": True, "text_only": False, "prompt": "{question}"}
    run({"q.parquet": as_parquet([row])}, **settings)
    assert sent() == [picture(3), "Is ", picture(2), " like ", picture(1), ", or <image 2>?"]
    run({}, model={"overrides": {"quiz": {"prompt": "Say: {question}"}}}, **settings)
    assert sent() == [picture(3), "Say: Is ", picture(2), " like ", picture(1), ", or <image 2>?"]


def line_on_nothing(colour):
    image = Image.new("RGBA", (40, 40))
    ImageDraw.Draw(image).line((0, 0, 40, 40), colour, 3)
    return encoded(image)


@pytest.mark.parametrize(
    ("image", "doubt"),
    [
        (line_on_nothing("white"), "a.png is mostly white on a transparent ground"),
        (encoded(Image.new("I;16", (8, 8), 4095)), "a.png has 16 bits, but no value over 4,095"),
        (line_on_nothing("black"), None),
        (encoded(Image.new("I;16", (8, 8), 60_000)), None),
    ],
    ids=["white", "twelve bits", "black", "sixteen bits"],
)
def test_lost_contrast_stops_the_run(run, image, doubt):
    files = {"q.jsonl": as_lines(ROW | {"image": "a.png"}), "a.png": image}
    if doubt:
        with pytest.raises(BenchtrailError, match=doubt):
            run(files)
    assert len(run(files, accept=["faint_images"] if doubt else [])) == 1


def test_a_hint_is_sent_or_is_left_out_on_purpose(run, endpoint):
    with pytest.raises(BenchtrailError, match=r"(?s)'hint' is not sent.*\[unsent_columns\]"):
        run({"q.jsonl": as_lines(ROW | {"hint": "Look up."})})
    run({}, accept=["unsent_columns"])
    run({}, prompt="{hint} {question}")
    assert ["Look up." in seen.text for seen in endpoint.seen] == [False, True]


def test_text_only_says_that_images_are_still_sent(run, capsys):
    run({"q.jsonl": as_lines(ROW | {"image": "a.png"}), "a.png": picture(1)})
    assert "its images are sent" in capsys.readouterr().err


@pytest.mark.parametrize("form", [lambda rows: as_lines(*rows), as_tsv])
def test_a_table_is_read_as_a_stream(tmp_path, form):
    (path := tmp_path / "t").write_text(form([ROW | {"image": "x" * 100_000}] * 1000))
    tracemalloc.start()
    count = sum(row.has("image") for row in tables.read_table(path, "t", ["answer"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000 and peak < path.stat().st_size / 2
