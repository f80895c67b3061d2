"""Tables, predictions and configs as people save them."""

import base64
import contextlib
import csv
import datetime
import io
import json

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtrail.core.errors import BenchtrailError
from benchtrail.data import tables

from support.workspace import picture

HEADER = ["id", "question", "answer", "image", "topic"]
ROWS = [
    ["007", 'Café, "quoted"; two\nlines?', "2.50", "my pics/a b.png", "=cmd()"],
    ["8", "Straße?", "NA", "my pics/a b.png", "plain"],
]


def separated(rows=(HEADER, *ROWS), **options):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def workbook(rows, formats=(), merged=()):
    book = openpyxl.Workbook()
    book.active.append(["Notes come first"])
    sheet = book.create_sheet("Questions")
    for row in rows:
        sheet.append(row)
    for cell in (cell for row in sheet.rows for cell in row if cell.value == "=cmd()"):
        cell.data_type = "s"
    for cell, number_format in formats:
        sheet[cell].number_format = number_format
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def parquet(rows):
    pl.DataFrame(rows).write_parquet(saved := io.BytesIO())
    return saved.getvalue()


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSON_LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)
SAVED = {
    "plain.csv": separated(),
    "mark.csv": separated().encode("utf-8-sig"),
    "utf16.txt": separated(delimiter="\t").encode("utf-16"),
    "utf16-bare.csv": separated().encode("utf-16-be"),
    "windows.csv": separated(delimiter=";").replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": separated().replace("\n", "\r"),
    "pipes.csv": separated(delimiter="|", quoting=csv.QUOTE_ALL),
    "hint.csv": "sep=;\n" + separated(delimiter=";"),
    "title.csv": separated(
        [
            ['My "quiz"', "", ""],
            [],
            [f" {n.upper()} " for n in HEADER],
            ROWS[0],
            [""] * 5,
            ROWS[1],
            [],
        ]
    ),
    "index.csv": separated(
        [[label, *row, ""] for label, row in zip(["", 0, 1], [HEADER, *ROWS], strict=True)]
    ),
    "backslash.csv": separated().replace("my pics/", ".\\my pics\\"),
    "joined.csv": "".join("\ufeff" + separated([HEADER, row]) for row in ROWS),
    "numpy.csv": separated().replace("my pics/a b.png", "['my pics/a b.png']"),
    "base64.tsv": separated(delimiter="\t").replace(
        "my pics/a b.png", base64.b64encode(picture(1)).decode()
    ),
    "merged.xlsx": workbook(
        [[*HEADER, "unused"], [*ROWS[0], "#N/A", "a note"], [*ROWS[1][:3], None, "plain"]],
        merged=["D2:D3"],
    ),
    "plain.jsonl": JSON_LINES,
    "numbers.jsonl": "\ufeff"
    + JSON_LINES.replace('"8"', "8").replace('"2.50"', "2.50").replace("}\n", "}\r\n\r\n"),
    "array.json": json.dumps(OBJECTS, indent=2),
    "indented.jsonl": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
    "plain.parquet": parquet(OBJECTS),
    "embedded.parquet": parquet(
        [row | {"image": {"bytes": picture(1), "path": "x"}} for row in OBJECTS]
    ),
    "text.xlsx": workbook([["A title"], [], HEADER, *ROWS]),
    "numbers.xlsx": workbook(
        [HEADER, [7, ROWS[0][1], 2.5, *ROWS[0][3:]], [8.0, *ROWS[1][1:]]],
        [("A2", "000"), ("C2", "0.00")],
    ),
}


def evaluate(ws, endpoint, name, content, **settings):
    ws.write("my quiz/my pics/a b.png", picture(1))
    ws.write(f"my quiz/{name}", content)
    quiz = {"type": "custom", "source": "my quiz", "file": name} | settings
    ws.configure(benchmarks={"quiz": quiz}, models={"m": endpoint.model()}).evaluate()


@pytest.mark.parametrize("name", SAVED)
def test_each_saved_form_gives_the_clean_result(ws, serve, name):
    evaluate(ws, endpoint := serve("Answer: 2.5"), name, SAVED[name], slices=["Topic"])
    found = [
        [s["sample_id"], s["fields"]["question"], s["answer"]] for s in ws.lines("samples", "quiz")
    ]
    assert found == [row[:3] for row in ROWS]
    assert [seen.images[0][1] for seen in endpoint.seen] == [picture(1)] * 2
    assert (ws.value(), ws.value(slice="topic==cmd()")) == (50, 100)


FAULTY = {
    "ragged.csv": ("id,question,answer\n1,one, two,3\n", "ragged.csv:2: 4 cells under 3 headers"),
    "padded.csv": ("id,question,answer,,\n1,How much,1,234,\n", "5 cells under 3 headers"),
    "nan.parquet": (parquet({"id": [1], "question": ["?"], "answer": [float("nan")]}), "is empty"),
    "fraction.xlsx": (
        workbook([HEADER, [1, "a", 0.5]], [("C2", "# ?/?")]),
        "Format the cell as text",
    ),
    "quote.csv": ('id,question,answer\n1,"open,3\n2,b,4\n', "quote.csv:2: .*Close the quote"),
    "header.csv": (
        "id,prompt,answer\n1,a,b\n",
        "no header row has the columns question, answer",
    ),
    "twice.csv": ("id,question,answer,Answer\n1,a,b,c\n", "'answer' is there twice"),
    "blank.csv": ("id,question,answer\n1,a,\n", "blank.csv:2: 'answer' is empty"),
    "unmapped.csv": ("id,question,answer,photo\n1,a,b,a.png\n", "no row has an 'image'"),
    "web.csv": ("id,question,answer,image\n1,a,b,https://a.invalid/a.png\n", "web address"),
    "mixed.csv": (
        "id,question,answer\n1,Café?,1\n".encode() + "2,Thé?,1\n".encode("cp1252"),
        "mixed.csv:3: .*Save it as UTF-8",
    ),
    "binary.csv": (bytes(range(256)) * 4, "Save it as UTF-8"),
    "empty.csv": ("", "empty.csv is empty, with no header row"),
    "only-header.csv": ("id,question,answer\n", "only-header.csv has no samples"),
    "nul.csv": ("id,question,answer\n1,Q\0,1\n", "line 2 has a NUL"),
    "deep.jsonl": ('{"id":' + "[" * 100_000, "deep.jsonl:1: nested deeper"),
    "old.xls": (b"\xd0\xcf\x11\xe0....", "Save it as xlsx or CSV"),
    "formula.xlsx": (
        workbook([HEADER, ["1", "a", "=1+1"]]),
        "C2 is a formula with no saved result",
    ),
    "cut.xlsx": (workbook([HEADER])[:900], "not a readable xlsx"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_table_names_the_cause(ws, endpoint, name):
    with pytest.raises(BenchtrailError, match=FAULTY[name][1]):
        evaluate(ws, endpoint, name, FAULTY[name][0])


@pytest.mark.parametrize("english_rows", [0, 1000])
@pytest.mark.parametrize(
    ("encoding", "question"),
    [
        ("cp1250", "Kolik lidí stojí před věží?"),
        ("cp1257", "Cik cilvēku stāv pie torņa?"),
        ("cp1257", "Cik cilvēku ir attēlā? Kāda ir mašīnas krāsa? Kurš stabiņš ir augstākais?"),
        ("cp1254", "Kaç kişi ağacın önünde?"),
        ("cp1251", "Сколько кошек на картинке?"),
        ("gbk", "这是什么"),
        ("cp1252", "Que voit-on à côté de l'église ?"),
        ("cp1252", "Où est la fenêtre ? Combien d'élèves voit-on ? Où est le château ?"),
        ("cp1252", "¿Cuántos niños hay? ¿Qué color tiene el camión?"),
        ("cp1252", "Who is Müller? Is it São Paulo? Where is the crème brûlée?"),
        ("cp1252", "What is 3 × 4?"),
    ],
)
def test_a_table_in_a_code_page(tmp_path, capsys, encoding, question, english_rows):
    assert among_english(tmp_path, encoding, question, english_rows).get("question") == question
    assert "t.csv is not UTF-8" in capsys.readouterr().err


def among_english(folder, encoding, question, count):
    """The question's row, or the file's fault."""
    english = ["How many cats?"] * count
    rows = [["id", "question"], *enumerate([*english, question, *english])]
    (path := folder / "t.csv").write_bytes(separated(rows).encode(encoding))
    return list(tables.read_table(path, "t.csv"))[: count + 1][-1]


@pytest.mark.parametrize("english_rows", [0, 200])
@pytest.mark.parametrize(
    ("encoding", "question"),
    [
        *(("cp1254", q) for q in ("Işık ne renk?", "Kaç kuş var?", "Şu ne?")),
        *(("cp1252", q) for q in ("Qual è la città più grande?", "Qual è?", "Is it 5 µm?", "£5")),
        ("cp1250", "Hány fő?"),
        ("cp1257", "Kiek žmonių?"),
    ],
)
def test_a_few_words_are_read_rightly_or_refused(tmp_path, encoding, question, english_rows):
    row = among_english(tmp_path, encoding, question, english_rows)
    assert "can set `encoding`" in str(row) or row.get("question") == question


@pytest.mark.parametrize("cells", ["Length?,5 µm", "Temp?,20°C", "Où est-il ?,à Paris"])
def test_a_few_western_symbols_are_never_read_as_another_script(tmp_path, cells):
    rows = "".join(f"{n},{cells}\n" for n in range(8))
    (path := tmp_path / "t.csv").write_bytes(f"id,question,answer\n{rows}".encode("cp1252"))
    first, *_ = tables.read_table(path, "t.csv")
    assert "can set `encoding`" in str(first) or first.get("answer") == cells.split(",")[1]


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "utf-32-be"])
def test_a_late_accent_in_unicode_without_a_mark(tmp_path, encoding):
    text = "id,question\n" + "".join(f"{n},How many cats?\n" for n in range(9)) + "9,Beyoncé\n"
    (path := tmp_path / "t.csv").write_bytes(text.encode(encoding))
    *_, last = tables.read_table(path, "t.csv")
    assert last.get("question") == "Beyoncé"


def test_a_named_encoding_is_not_guessed_at(tmp_path, capsys):
    (path := tmp_path / "t.csv").write_bytes("id,question\n1,před věží\n".encode("cp1250"))
    (row,) = tables.read_table(path, "t.csv", encoding="cp1252")
    assert row.get("question") == "pøed vìží" and not capsys.readouterr().err
    (fault,) = tables.read_table(path, "t.csv", encoding="ascii")
    assert "t.csv:2: the text is not ascii" in str(fault)


def test_a_line_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_LINE", 1 << 20)
    (path := tmp_path / "big.csv").write_text("id\n" + "x" * (2 << 20))
    assert "big.csv:2: the line is over the limit of 1 MB" in str(
        next(tables.read_table(path, "big.csv"))
    )


def test_any_cells_come_back_from_a_csv(tmp_path):
    cell = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r"), max_size=9)

    @given(st.lists(cell, min_size=1, max_size=5), st.sampled_from(tables.SEPARATORS))
    def check(cells, separator):
        content = separated(
            [["id", "text"], *enumerate(cells)], delimiter=separator, quoting=csv.QUOTE_ALL
        )
        (tmp_path / "t.csv").write_bytes(content.encode())
        assert [
            row.get("text") for row in tables.read_table(tmp_path / "t.csv", "t", ["id", "text"])
        ] == cells

    check()


def test_mapped_columns_options_and_a_template(ws, serve):
    table = "No,Ask,Key,Photo,A,B,Hint,Why\n1,Which?,dog,my pics/a b.png,cat,dog,It barks.,SECRET"
    columns = {"id": "No", "question": "Ask", "answer": "Key", "image": "Photo"}
    endpoint = serve("A close look rules out A. Answer: B")
    evaluate(
        ws,
        endpoint,
        "t.csv",
        table,
        columns=columns,
        scorer="choice",
        prompt="{question} {Hint}\n{options}",
    )
    assert (endpoint.seen[0].text, ws.value()) == ("Which? It barks.\nA. cat\nB. dog", 100)
    assert b"SECRET" not in (ws / "results/prompts/quiz.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("settings", "answer", "reply", "value"),
    [
        ({"scorer": "number", "tolerance": 0.1}, "1.1", "About 1.2 kg.", 100),
        ({"scorer": "number", "relative_tolerance": 0.01}, "1,000", "Answer: $1,011", 0),
        ({"scorer": "anls"}, "colour", "Answer: **Color**", 83.3333),
        ({"scorer": "choice"}, "A", "Answer: AB", 0),
        ({}, "007", "Answer: 7", 0),
    ],
)
def test_scorers(ws, serve, settings, answer, reply, value):
    quiz = ws.quiz(1, [answer], **settings)
    ws.edit("quiz/questions.jsonl", '"id"', '"options": ["x", "y"], "id"')
    ws.configure(benchmarks=quiz, models={"m": serve(reply).model()}).evaluate()
    assert ws.value() == value


def test_unparsed_replies_get_no_guess(ws, serve):
    table = separated(
        [["id", "question", "answer", "choices"], *([n, n, "AB"[n % 2], "x|y"] for n in range(20))]
    )
    evaluate(ws, serve("no idea"), "t.csv", table, scorer="choice", text_only=True)
    assert (ws.value(), ws.row()["n"], ws.row()["unparsed"]) == (0, "20", "20")


def test_a_label_cannot_run_as_a_formula(ws, endpoint):
    quiz = ws.quiz(1, slices=["@team"])
    ws.edit("quiz/questions.jsonl", '"id"', '"@team": "x", "id"')
    ws.configure(benchmarks=quiz, models={"m": endpoint.model()}).evaluate()
    assert ws.value(slice="'@team=x") == 100
    assert ws.benchtrail("audit")


def test_slice_labels_that_look_alike_stop_the_run(ws, endpoint):
    rows = [[n, "Q", "1", topic] for n, topic in enumerate(["Acme", "ACME.", "Bolt", "Bolt"])]
    ws.write("my/q.csv", separated([["id", "question", "answer", "topic"], *rows]))
    quiz = {"type": "custom", "source": "my", "slices": ["topic"], "text_only": True}
    with pytest.raises(BenchtrailError, match=r"(?s)topic=ACME. and topic=Acme.*\[like_slices\]"):
        ws.configure(benchmarks={"quiz": quiz}, models={"m": endpoint.model()}).evaluate()
    assert not endpoint.seen
    ws.configure(benchmarks={"quiz": quiz | {"accept": "like_slices"}}).evaluate()
    assert ws.row(slice="topic=Acme")["n"] == "1"


def with_predictions(ws, name, content, **settings):
    ws.write(name, content)
    ws.configure(
        benchmarks=ws.quiz(2, **settings), models={"m": {"predictions": {"quiz/test": name}}}
    ).evaluate()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.jsonl", '{"sample_id": "q1", "response": null}\n{"sample_id": "q0", "response": 1}'),
        (
            "p.jsonl",
            '\ufeff{"Sample_ID": "q0", "response": "1"}\r\n\r\n'
            '{"sample_id": "q1 ", "response": ""}\r\n'.encode("utf-16"),
        ),
        ("p q.csv", "Replies\nSample_id;Response\nq0;1\nq1;NA\n"),
        ("p.xlsx", workbook([["sample_id", "response"], ["q0", 1], ["q1", "no"]])),
    ],
    ids=range(4),
)
def test_saved_forms_of_predictions(ws, name, content):
    with_predictions(ws, name, content)
    assert [line["score"] for line in ws.lines("scores")] == [1, 0]
    (ws / name).unlink()
    (ws / "results/responses/quiz/m.jsonl").unlink()
    ws.evaluate()  # from the copy
    assert ws.benchtrail("audit")


@pytest.mark.parametrize(
    ("column", "cells", "field", "values"),
    [
        ("calls", ["2.0", "NaN"], "calls", [2, None]),
        ("calls", ["2.00E+00", "\uff13"], "calls", [2, 3]),
        ("repeat", ["0.00E+00", "0.0"], "repeat", [0, 0]),
        ("request_failed", ["0.0", "1.0"], "error", [None, "1.0"]),
        ("request_failed", ["No", "nan"], "error", [None, None]),
        ("finish_reason", ["Length ", "max_output_tokens"], "finish_reason", ["length"] * 2),
    ],
)
def test_further_columns_as_pandas_and_spreadsheets_save_them(ws, column, cells, field, values):
    rows = ([f"q{n}", "1", cell] for n, cell in enumerate(cells))
    with_predictions(ws, "p.csv", separated([["sample_id", "response", column], *rows]))
    assert [line.get(field) for line in ws.lines("responses")] == values


def test_a_count_that_is_no_number_is_not_dropped(ws):
    with pytest.raises(BenchtrailError, match=r"p.csv:3: 'calls' is 'about 2'"):
        with_predictions(ws, "p.csv", "sample_id,response,calls\nq0,1,\nq1,1,about 2\n")


def test_missing_extra_and_doubled_predictions(ws):
    with pytest.raises(
        BenchtrailError,
        match=r"(?s)p.csv:3: 'q0' is doubled.*p.csv:4: 'zz' is extra.*1 sample missing: q1",
    ):
        with_predictions(ws, "p.csv", "sample_id,response\nq0,1\nq0,1\nzz,1\n")
    with_predictions(ws, "p.csv", "sample_id,response\nq0,1\nq1,1\n", limit=1)
    assert (ws.row()["n"], ws.value()) == ("1", 100)
    with_predictions(ws, "p.csv", "sample_id,response\nq0,2\nq1,2\n", limit=1)
    assert ws.value() == 0


def test_exported_replies_give_the_same_scores(ws, serve):
    from support.endpoint import completion

    replies = ["\\boxed{2}", completion("", "length", {"reasoning": "total 1"}), "3 \ud800"]
    model = serve(lambda seen: replies[seen.number % 3]).model()
    ws.configure(benchmarks={"nmr": {"source": "sample"}}, models={"m": model}).evaluate()
    predictions = dict(
        line.split(": ") for line in ws.benchtrail("export", "nmr", "m").splitlines()
    )
    printed = ws.benchtrail("export", "nmr", "m", "--task", "path_tracing")
    assert printed == (ws / predictions["nmr/path_tracing"]).read_text()
    ws.configure(models={"m": model, "back": {"predictions": predictions}}).evaluate()
    assert ws.lines("scores", "nmr/back") == ws.lines("scores", "nmr/m")


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1 / 3, '0.00\\ "€"', "0.33 €"),
        (1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$1,234.50"),
        (0.25, "0.0 %", "25.0 %"),
        (7, '"INV-"000', "INV-007"),
        (-2.5, "0.0##", "-2.5"),
        (datetime.time(3, 15), "h:mm", "3:15"),
        (datetime.date(2026, 1, 2), "d/m/yy", "2026-01-02"),
    ],
)
def test_a_workbook_cell_is_read_as_it_shows(tmp_path, value, number_format, shown):
    (tmp_path / "t.xlsx").write_bytes(workbook([["answer"], [value]], [("A2", number_format)]))
    assert next(tables.read_table(tmp_path / "t.xlsx", "t", ["answer"])).text("answer") == shown


@pytest.mark.parametrize(
    ("options", "answer", "settings", "outcome"),
    [
        ("['cat' 'dog']", "dog", {}, "B"),
        ("A. cat|B. dog", "B. dog", {}, "B"),
        ("cat|dog", "1", {"answer_is": "index_from_0"}, "B"),
        ("A|AB|B|O", "B", {"answer_is": "text"}, "C"),
        ("A|AB|B|O", "B", {}, "names several options"),
        ("cat|dog", "B. cat", {}, "names several options"),
        ("cat|dog", "cow", {}, "names no option"),
        ("", "A", {}, "there are no options"),
    ],
)
def test_which_option_is_right(ws, endpoint, options, answer, settings, outcome):
    table = separated([["id", "question", "answer", "choices"], [1, "?", answer, options]])
    with pytest.raises(BenchtrailError, match=outcome) if outcome[1:] else contextlib.nullcontext():
        evaluate(ws, endpoint, "t.csv", table, scorer="choice", text_only=True, **settings)
        assert ws.lines("samples", "quiz")[0]["answer"] == outcome
        assert "A. A. " not in endpoint.seen[0].text


def test_an_unclear_comma_is_refused(ws, endpoint):
    with pytest.raises(BenchtrailError, match="1,250 may have a decimal comma"):
        evaluate(
            ws,
            endpoint,
            "t.csv",
            "id;question;answer\n1;a;2,5\n2;b;1,250",
            scorer="number",
            text_only=True,
        )


def test_failures_in_predictions_are_counted_as_such(ws):
    with_predictions(
        ws, "p.csv", "sample_id,response,request_failed,error\nq0,1,False,\nq1,,,HTTP 500\n"
    )
    assert [line["status"] for line in ws.lines("scores")] == ["ok", "failed"]


@pytest.mark.parametrize("content", ["a,b\n1,2", "a\tb\n1\t2", "a;b\n1;2", ",,\na,b\n1,2"])
def test_a_plug_in_need_not_name_its_columns(tmp_path, content):
    (tmp_path / "t.csv").write_text(content)
    assert [row.values for row in tables.read_table(tmp_path / "t.csv", "t")] == [
        {"a": "1", "b": "2"}
    ]


def test_json_keyed_by_id_may_hold_a_very_long_number(tmp_path):
    (tmp_path / "t.json").write_text(f'{{"q": {{"question": "?", "answer": {"1" * 5000}}}}}')
    (row,) = tables.read_table(tmp_path / "t.json", "t", ["question", "answer"])
    assert row.text("answer") == "1" * 5000
