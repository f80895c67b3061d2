"""Replies in prose, the rule and the span that are recorded, and the time that reading takes."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchtrail.benchmarks import Judgement, Reply, grading, reading
from benchtrail.benchmarks.armbench import score as armbench
from benchtrail.benchmarks.mmtr import score as mmtr
from benchtrail.benchmarks.nmr import score as nmr
from benchtrail.benchmarks.zerobench import score as zerobench

ANGLES, SIDES = ["100°", "120°", "130°"], ["left", "right"]
TISSUES = ["Cardiac muscle", "Skeletal muscle", "Cartilage"]
TRENDS = ["plants decrease", "plants increase", "nothing happens"]


@pytest.mark.parametrize(
    ("reply", "options", "letter", "rule"),
    [
        ("It turns right (option B).\n\nAt first the cup is left.", SIDES, "B", "first sentence"),
        (
            "It has 2 parts.\nSo it is **(B) 120°**.\n\nI hope this helps!",
            ANGLES,
            "B",
            "conclusion",
        ),
        ("This tissue is cardiac muscle.", TISSUES, "A", "first sentence"),
        (
            "It is cardiac muscle, since skeletal muscle has no discs.",
            TISSUES,
            "A",
            "first sentence",
        ),
        ("Look closely:\n(C) Cartilage, with no sign of A.", TISSUES, "C", "lettered"),
        ("A has discs. Option C is the best choice. It has none.", TISSUES, "C", "endorsement"),
        ("If worms decrease, plants will likely increase.", TRENDS, "B", "first sentence"),
        ("At point A the angle is 130 degrees.", ANGLES, "C", "first sentence"),
        (r"\boxed{\dfrac{\sqrt{5}-1}{2}}", ["1", r"$\frac{\sqrt{5} - 1}{2}$"], "B", "box"),
        (r"The correct answer is (A). So \boxed{77}.", ANGLES, "A", "phrase"),
        ("The answer is (B) Solution A.", ["Solution B", "Solution A"], "B", "phrase"),
        ("A car on the left side is seen.\n\nB", SIDES, "B", "last line alone"),
        ("B\n\nSo the left is a reflection.", SIDES, "B", "opening alone"),
        ("Cannot be determined.", ["Lettuce", "Cannot be determined"], "B", "last line alone"),
        ("Answer: A right turn", SIDES, "B", "label"),
        ("Answer: B\nA. left is the wall", SIDES, "B", "label"),
        ("It turns right, not left.", SIDES, "B", "first sentence"),
        ("A错误，B正确。", SIDES, "B", "first sentence"),
        ("The answer is B. Wait, actually it's A.", SIDES, None, None),
        ("I don't think the answer is B.", SIDES, None, None),
        (r"\(\boxed{A}\) or \(\boxed{B}\)", SIDES, None, None),
        ("Answer: B (left)", SIDES, None, None),
        ("There is no cartilage here.", TISSUES, None, None),
        ("B是错的", SIDES, None, None),
        ("Answer: 5 km", ["5 cm", "6 cm"], None, None),
        ("It is not cardiac muscle.", TISSUES, None, None),
        ("It is cardiac muscle or cartilage.", TISSUES, None, None),
        ("It may be cardiac muscle or something else.", TISSUES, None, None),
        ("Is it cartilage?", TISSUES, None, None),
        ("It is cartilage. Wait, no. I cannot tell.", TISSUES, None, None),
        ("(A) left\n(B) right", SIDES, None, None),
        ("The angle at B is 40°.", ANGLES, None, None),
        ("The angle is less than 120°.", ANGLES, None, None),
        ("I took the answer to be B. Answer: none of these", ANGLES, None, None),
        ("Images (A and B) both look real.", SIDES, None, None),
        ("The third piece is a triangle.", ["A", "B"], None, None),
    ],
)
def test_choices_in_prose(reply, options, letter, rule):
    found = reading.read_choice(Reply(reply), options)
    assert (found and found.value, found and found.rule) == (letter, rule)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("From the chart, Teal is less than Olive.", "yes"),
        ("Teal is not less than Olive, as its bar is long.", "no"),
        ("Teal is greater than Olive.", "no"),
        ("No, it is the longest.", "no"),
        ("Olive is less than Teal.", None),
        ("Dark Teal is less than Olive.", None),
        ("It is false that Teal is less than Olive.", None),
        ("It is hard to say whether Teal is less than Olive.", None),
        ("There is no legend in this chart.", None),
        ("We must check if Teal is less than Olive.", None),
    ],
)
def test_a_question_that_is_repeated_as_a_statement(reply, said):
    verdicts = [reading.match(Reply(reply), r, "Is Teal less than Olive?") for r in ("yes", "no")]
    assert [verdict.is_right for verdict in verdicts] == [said == "yes", said == "no"]


@pytest.mark.parametrize(
    ("reply", "letters"),
    [("A (cat), C (cow)", "A,C"), ("A) cat C) cow", "A,C"), ("A-C", None), ("A, C, E", None)],
)
def test_selections(reply, letters):
    found = reading.read_choices(Reply(f"Answer: {reply}"), ["cat", "dog", "cow"])
    assert (found and found.value) == letters


SQUARES, BARS = "How many squares are there?", "How many bars are above 8 in the 2019 chart?"


@pytest.mark.parametrize(
    ("question", "reply", "number"),
    [
        ("", "9 squares in total. There are 3 concentric outlines.", 9),
        (SQUARES, "It has 2 squares. There is one outer frame.", 2),
        (SQUARES, "It has 2 squares. Wait, there are 3 squares.", None),
        (SQUARES, "There are no squares.", 0),
        (SQUARES, "There are 2 circles and 3 squares.", 3),
        (SQUARES, "The picture shows five squares in 3 rows.", 5),
        (SQUARES, "There is no way to count squares here.", None),
        ("How many objects are left?", "There are 5 objects in total. Removing 2 leaves 3.", 3),
        ("", "Answer: 3, not 4", 3),
        ("", "Answer: (2,5)", None),
        ("", "答案：3个及以上", None),
        ("", "这是一个图表。", None),
        (BARS, "There are three bars above 8 in the 2019 chart.", 3),
        ("", "The gap between 5 and 3 is 2.", 2),
        ("", "So the edge is 3 cm + 3 cm = **6 cm**.\n\nAnything else?", 6),
        ("", "Answer: 1.234,50", 1234.5),
        ("", "Answer: 1.234.567", 1234567),
        ("", "答案：一百零二", 102),
        ("", "共有二十三个。", 23),
        ("", "温度是零下5度。", -5),
        ("", "One of the people waves. I cannot answer that.", None),
        ("", "The largest is 9 and the smallest is 2.", None),
        ("", "The length is x + 6.", None),
        ("", "It is at least **4**.", None),
        ("", "It is between 3 and 5.", None),
        ("", "答案：三四个", None),
        ("", "答案：三分之一", None),
        ("", "答案：3到5个", None),
        ("", "Answer: 2 5/3", None),
    ],
)
def test_numbers_in_prose(question, reply, number):
    found = reading.read_number(Reply(reply), question)
    assert (found and float(found.value)) == number


@pytest.mark.parametrize(
    ("reply", "passage"),
    [
        ("😀 $\\sum_{i=1}^{3} 1$\n**Answer: 3**\n", "3**"),
        ("<think>3?</think>So <|begin_of_box|>3<|end_of_box|>.", "3<|end_of_box|>"),
        ("Look.  There are 3.\nThank you!", "There are 3."),
    ],
)
def test_the_span_is_a_place_in_the_whole_reply(reply, passage):
    start, end = reading.read_number(Reply(reply)).span
    assert reply[start:end].endswith(passage) and end - start <= len(passage) + 10


@pytest.mark.parametrize(
    "wrap",
    [
        "{}",
        "<|channel|>analysis<|message|>{draft}<|end|><|channel|>final<|message|>{}<|return|>",
        "analysisHm. {draft}assistantfinal{}",
        "<|channel>thought\n{draft}\n<channel|>{}",
        "<unused94>thought\n{draft}\n<unused95>{}",
        "<seed:think>{draft}\n</seed:think>{}",
    ],
)
@pytest.mark.parametrize("box", ["{}", "<|begin_of_box|>{}<|end_of_box|>", "\\boxed{{{}}}"])
def test_judges_think_in_the_same_marks(wrap, box):
    assert (
        grading.read_verdict(wrap.format("Verdict: " + box.format("no"), draft="Verdict: yes"))
        is False
    )
    assert mmtr.read_verdict(wrap.format(box.format("0"), draft="1")) is False


def score_in_every_way(text):
    reply = Reply(text, text)
    reading.read_choice(reply, TISSUES, "Which is it?")
    reading.read_choices(reply, ANGLES)
    reading.match(reply, "yes", "Is the total 3?")
    grading.read_verdict(text)
    nmr.counting("T1a", r"\boxed{1}", reply)
    nmr.path(r"\boxed{(A, 1)}", reply)
    zerobench.exact("1", reply)
    armbench.score("pair_rm", "1", reply)
    mmtr.score("L3", "a b", text, Judgement(), False)


def seconds(text):
    started = time.process_time()
    score_in_every_way(text)
    return time.process_time() - started


def grows_linearly(start, piece, end=""):
    """Sixteen times the text may take sixty-four times as long. A square would take 256."""
    small, large = (start + piece * (size // len(piece)) + end for size in (2_000, 32_000))
    return any(seconds(large) < 64 * max(seconds(small), 0.002) for _ in range(3))


PIECES = [
    *"`*_ \n\t{}()[]$\\.,:-=\"'1A负三",
    *("\\boxed{", "\\frac{1}", "<answer>", "</answer>", "<think>", "</think>", "Answer: ", "if "),
    *("the total is ", "the answer is ", '"answer": ', "verdict", "(a, ", "1, ", "or ", "is "),
]


@pytest.mark.parametrize("start", ["", "Answer: ", "1 "])
@pytest.mark.parametrize("piece", PIECES)
def test_time_is_linear_in_a_run_of_one_piece(start, piece):
    assert grows_linearly(start, piece, "x")


@settings(max_examples=30)
@given(st.sampled_from(PIECES), st.lists(st.sampled_from(PIECES), min_size=2, max_size=4))
@pytest.mark.slow
def test_time_is_linear_in_any_pattern(start, pieces):
    assert grows_linearly(start, "".join(pieces))


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_a_span_lies_in_its_reply(text):
    reply = Reply(text)
    found = reading.read_choice(reply, ANGLES), reading.read_number(reply), reading.read_text(reply)
    assert all(0 <= one.span[0] < one.span[1] <= len(text) for one in found if one)
