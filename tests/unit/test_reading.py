"""The tolerant reading."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtrail.benchmarks import Judgement, Reply, reading
from benchtrail.benchmarks.armbench import score as armbench
from benchtrail.benchmarks.mmtr import score as mmtr
from benchtrail.benchmarks.nmr import score as nmr
from benchtrail.benchmarks.zerobench import score as zerobench
from benchtrail.config import templates

PIECES = [
    "\\boxed{",
    "{",
    "}",
    "<think>",
    "</think>",
    "<answer>",
    "</answer>",
    "Answer: ",
    "**",
    "$",
    "\\",
    "\n",
    "(",
    ")",
    ",",
    "1",
    "/0",
    "²",
    "٣",
    "9" * 5000,
    "e",
    ".",
    " ",
    "A",
]


def tolerant(score):
    return bool(score.metrics["tolerant_accuracy"])


@pytest.mark.parametrize(
    ("reply", "reference", "right"),
    [
        (r"I count \boxed{14}. Missed one, so \boxed{15}.", "15", True),
        (r"I count \boxed{14}. Missed one, so \boxed{15}.", "14", False),
        (r"You want it like \boxed{7}. Final answer: 15", "15", True),
        (r"\boxed{15}. The answer is certain.", "15", True),
        ("Rows: 3*6 = 18, one is hidden. Final answer: **17**", "17", True),
        ("Rows: 3*6 = 18, one is hidden. Final answer: **17**", "18", False),
        ("**Final Answer:**\n\n$\\mathbf{17}$", "17", True),
        ("**Answer: 17**", "17", True),
        ("The answer is 17, because 18 - 1 leaves that.", "17", True),
        (" 3", "3", True),
        ("I see 2 rows. There are 12 circles.", "12", True),
        ("There are seven.", "7", True),
        ("It is 3 or 4.", "3", False),
        ("It is not 3.", "3", False),
        (r"\boxed{3.5}", "5", False),
        ("Answer: 3 million", "3", False),
        (r"\boxed{2\pi}", "2", False),
        ("Answer: -3", "3", False),
        (r"<think>maybe \boxed{9}, recounting", "9", False),
        (r"<think>\boxed{9}</think>I cannot tell.", "9", False),
        (r"so \boxed{9}</think>8", "8", True),
        *(
            (form, "2.50", True)
            for form in (
                "{ 2.50 }",
                "{$2.50}",
                "{{2.50}}",
                r"\boxed{\text{2.50}}",
                "{2.5}",
                "{2.50} m^{2}",
                "2.5",
                r"\boxed{\$2.50}",
                r"\boxed{\frac{5}{2}}",
            )
        ),
        ("{12.50}", "2.50", False),
        ("{3,1,4}", "3, 1, 4", True),
        ("{1,234}", "1234", True),
        ("{Paris}, like this: {final answer}", "paris", True),
        ("{final answer: Paris}", "Paris", True),
        *(
            (form, "Paris", True)
            for form in (
                "Final answer: Rome\nWait, that is wrong.\nAnswer: Paris",
                "Answer: Paris\n\nThe answer is based on the tower. A common wrong answer is Rome.",
                "*Answer:* Paris",
                '"Answer: Paris"',
                r"\textbf{Answer:} Paris",
                "Answer:\n```\nParis\n```",
                '{"answer": "Paris"}',
                "<|begin_of_box|>Paris<|end_of_box|>",
                "The city is **Paris**.",
                "Answer: Paris (the capital)",
            )
        ),
        *(
            (form, "Paris", False)
            for form in (
                "Answer: Paris or Rome",
                "Answer: Paris. Or maybe Rome.",
                r"\boxed{Rome} or \boxed{Paris}",
                "[THINK]Answer: Paris\n[/THINK]Rome",
                "Answer: **Paris** is wrong",
            )
        ),
        *(
            (f"Answer: {form}", "3", False)
            for form in (
                "3M",
                "3万",
                "–3",
                "minus 3",
                "√3",
                "3½",
                "3x",
                r"\frac{3}{x}",
                "three quarters",
                ">3",
                "x >= 3",
                "x = 2 or x = 3",
                "not **3**",
                "I cannot see image 3.",
                "3 to four",
            )
        ),
        ("To get the final answer:\n1. Count the rows.\nAnswer: 7", "7", True),
        ("I cannot tell which one is larger.", "1", False),
        ("Answer: 3²", "32", False),
        ("Answer: €5", "$5", False),
        ("Answer: 06/12", "12/24", False),
        ("Answer: St. Louis", "St", False),
        ("图中有3个苹果。", "3", True),
        ("Answer: twenty-five", "25", True),
        ("Yes, there is a dog.", "yes", True),
        pytest.param("\\boxed{" * 9 + "1" + "}" * 9, "1", True, id="nested boxes"),
    ],
)
def test_answers(reply, reference, right):
    assert tolerant(zerobench.exact(reference, Reply(reply))) == right


def test_a_cut_off_reply_gives_no_guess():
    assert reading.final_answer(Reply("So far I count 9", truncated=True)) is None
    assert reading.final_answer(Reply("Answer: 1", truncated=True)) is None


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        (r"\boxed{(\text{cat}, \text{sun}), (dog, blue\_star)}", True),
        (r"\boxed{(blue star, Dog),(sun,cat)}", True),
        ("Pairs:\n1. (cat, sun)\n2. (dog, blue_star)", True),
        (r"\boxed{(cat, sun)} and \boxed{(dog, blue_star)}", True),
        (r"\boxed{(dog, blue_star)}", False),
        (r"\boxed{(cat, sun), (dog, blue_star), (cat, dog)}", False),
        (r"\boxed{(cat, sun), (dog, blue_star)} No, wait: \boxed{(cat, dog)}", False),
    ],
)
def test_pairs(reply, right):
    assert tolerant(nmr.path(r"\boxed{(cat, sun), (dog, blue_star)}", Reply(reply))) == right


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        (r"\boxed{\text{small}, 2}", True),
        ("Answer: **Small, 2**", True),
        (r"\boxed{2}", False),
        (r"\boxed{small, 3}", False),
    ],
)
def test_two_part_counts(reply, right):
    assert tolerant(nmr.counting("T3a", r"\boxed{small, 2}", Reply(reply))) == right


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("A close look rules out C. Answer: B", "B"),
        ("Answer: AB", None),
        ("Answer: A or B", None),
        ("The answer is (c).", "C"),
        ("**B. dog**", "B"),
        ("The answer is B because A is too small.", "B"),
        ("I would pick option C.", "C"),
        ("Dog", "B"),
        ("A nice picture.", None),
        ("It is not B.", None),
        ("Answer: E", None),
        ("N/A", None),
        ("Answer: 25°C", None),
        ("Answer: A. cat or B. dog", None),
        ("Answer: A. dog", None),
        ("Answer: A is wrong, so B", None),
        ("Options:\nA. cat\nB. dog\nC. cow", None),
        ("The correct choice is B.\n- C: no wings", "B"),
        ("Answer: B. A and C are wrong.", "B"),
        ("B. dog\n\nIt barks.", "B"),
        ("答案：选B", "B"),
    ],
)
def test_choices(reply, letter):
    found = reading.read_choice(Reply(reply), ["cat", "dog", "cow"])
    assert (found and found.value) == letter


@pytest.mark.parametrize(
    ("reply", "reference"),
    [
        ("Overall Judgment: True", "True"),
        ("<answer>Answer 2</answer>", "2"),
        ("<answer>resp_1 is better</answer>", "1"),
        ("**Answer 1** is better", "1"),
        ("<think>Maybe Answer 1 is better? No.</think><answer>2</answer>", "2"),
    ],
)
def test_verdicts_that_the_authors_rule_misses(reply, reference):
    score = armbench.score(
        "single_rm" if reference == "True" else "pair_rm", reference, Reply(reply)
    )
    assert (score.score, tolerant(score)) == (0, True)


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_every_scorer_takes_any_reply(text):
    reply = Reply(text, text)
    scores = [
        nmr.counting("T1a", r"\boxed{1}", reply),
        nmr.counting("T3b", r"\boxed{a, 1}", reply),
        nmr.path(r"\boxed{(A, 1)}", reply),
        zerobench.exact("1", reply),
        armbench.score("pair_rm", "1", reply),
        mmtr.score("L3", "a b", text, Judgement(), False),
    ]
    assert all(0 <= score.score <= 1 for score in scores)


@given(st.text())
def test_a_field_stays_as_it_is_in_a_template(text):
    filled = templates.fill(r"{question} {{x}} \boxed{answer}", {"question": text, "x": "!"}, "t")
    assert filled == text + r" {x} \boxed{answer}"
