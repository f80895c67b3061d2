"""Our scorers and tools against the results of the authors' own code."""

import pytest

from benchtrail.benchmarks import Judgement, Reply
from benchtrail.benchmarks.armbench import load, tools
from benchtrail.benchmarks.armbench import score as armbench
from benchtrail.benchmarks.armbench.tools import sentences
from benchtrail.benchmarks.mmtr import score as mmtr
from benchtrail.benchmarks.nmr import score as nmr
from benchtrail.benchmarks.zerobench import score as zerobench

from support import cases, each_case


@each_case("nmr_counting")
def test_nmr_counting(case):
    reply = Reply(case["response"], case["reasoning"])
    result = nmr.counting(case["task_form"], case["answer"], reply)
    assert case["expect"] == {
        "correct": result.score,
        "valid": result.extracted is not None,
        "abs_error": result.metrics.get("mae"),
    }


@each_case("nmr_path")
def test_nmr_path(case):
    result = nmr.path(case["answer"], Reply(case["response"]))
    assert case["expect"] == {
        "correct": result.score,
        "valid": result.extracted is not None,
        "cra": result.metrics["cra"],
    }


@each_case("zerobench")
def test_zerobench(case):
    assert (
        zerobench.exact(case["answer"], Reply(case["response"])).score == case["expect"]["correct"]
    )


@each_case("mmtr")
def test_mmtr(case):
    result = mmtr.score(f"L{case['level']}", case["answer"], case["response"], Judgement(), False)
    found = {"cleaned": result.extracted or "", "score": result.score, **result.metrics}
    assert found == pytest.approx(case["expect"], abs=1e-6)


@pytest.mark.parametrize(
    ("level", "verdict", "expected"),
    [
        ("L2", True, 0.7 * 0.5 + 0.3 * 0.8),
        ("L2", False, 0.59 * 0.20),
        ("L3", True, 0.68),
        ("L3", False, 0.204),
        ("L4", None, 0.2 * 0.5 + 0.8 * 0.8),
        ("L4", False, 0.74 * 0.35),
    ],
)
def test_mmtr_full_formula(level, verdict, expected):
    result = mmtr.score(level, "a b c d", "a b x y", Judgement(verdict, 0.8), True)
    assert result.metrics == {"rouge_l": 0.5, "similarity": 0.8}
    assert result.score == pytest.approx(expected)


def test_mmtr_words_ignore_judge_and_embedder():
    assert mmtr.score("L1", "colour", "color", Judgement(False, 1), True).score == pytest.approx(
        0.25
    )
    assert mmtr.question("L1", "colour", "color", "") is None


def test_mmtr_negative_cosine_counts_as_zero():
    assert mmtr.score("L3", "a b", "c d", Judgement(True, -0.4), True).score == 0


@each_case("arm_verdicts")
def test_armbench_verdict(case):
    result = armbench.score(case["rm_tag"], str(case["gt"]), Reply(case["response"]))
    verdict = case["expect"]["verdict"]
    assert result.extracted == (None if verdict is None else str(verdict))
    assert result.score == case["expect"]["correct"]


@each_case("arm_zoom")
def test_zoom(case):
    image = {"sha256": "0", "format": "png", "width": case["width"], "height": case["height"]}
    scene = tools.Scene("arm", {"family": load.PERCEPTION}, {"original_image": image}, "new")
    arguments = {"image": "original_image", "bbox_2d": case["bbox_2d"]}
    result = tools.run(scene, "image_zoom_in_tool", arguments)
    size = [result["image"]["width"], result["image"]["height"]] if "image" in result else None
    assert {"error": result["text"].startswith("Error"), "size": size} == case["expect"]


def test_validators():
    differing = []
    for case in cases("arm_validators"):
        context = {"family": load.INSTRUCTIONS, "texts": {"text_0": case["text"]}}
        arguments = {"response": "text_0", **case["arguments"]}
        result = tools.run(tools.Scene("arm", context, {}, "new"), case["tool"], arguments)
        if result["text"] != f"Check result: {case['expect']['result']}":
            differing.append(case)
    assert [case for case in differing if not case["punkt"]] == []
    assert len(differing) <= (2 if sentences.splitter()[0] == "fallback" else 0), differing


def test_every_validator_has_cases():
    names = {tool.name for tool in tools.FAMILIES[load.INSTRUCTIONS]}
    assert len(names) == 19
    assert names == {case["tool"] for case in cases("arm_validators")}


def test_fallback_splits_most_paragraphs_as_punkt_does():
    split = sentences.untrained()
    same = sum(split(c["text"]) == c["expect"]["sentences"] for c in cases("punkt_paragraphs"))
    assert same >= 186
