"""The authors' level-aware score."""

import re
import unicodedata
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from benchtrail.benchmarks.anls import anls
from benchtrail.benchmarks.base import Judgement, Score
from benchtrail.benchmarks.grading import plain
from benchtrail.config.templates import fill
from benchtrail.inference.judging import Question, fenced


class Level(NamedTuple):
    span: str
    similarity_weight: float
    if_rejected: float


LEVELS = {
    "L2": Level("short phrase", 0.30, 0.20),
    "L3": Level("sentence", 0.60, 0.30),
    "L4": Level("paragraph", 0.80, 0.35),
}
LABELS = ("extracted result", "final answer", "answer", "reconstructed text", "output")
PUNCTUATION = re.compile(r"""[,.!?;:()\[\]{}<>"'/\\|。、“”‘’]""")
CJK = "\u4e00-\u9fff\u3040-\u30ff\uac00-\ud7af"


def clean(response: str) -> str:
    text = re.sub(r"^```(?:text|markdown)?\s*", "", response.strip(), flags=re.IGNORECASE)
    text = text.removesuffix("```").strip()
    for label in LABELS:
        text = re.sub(rf"^{label}\s*:\s*", "", text, flags=re.IGNORECASE)
    if quoted := re.fullmatch(r"""["'](.*)["']""", text):
        text = quoted[1]
    return text.strip() or response.strip()


def score(level: str, reference: str, response: str, judgement: Judgement, embedded: bool) -> Score:
    given = clean(response)
    if level == "L1":
        first, second = _normalised(reference), _normalised(given)
        metrics = {"em": float(first == second), "anls": anls(first, second)}
        return Score(0.7 * metrics["em"] + 0.3 * metrics["anls"], given or None, metrics)
    rouge = similarity = rouge_l(reference, given)
    metrics = {"rouge_l": rouge}
    if embedded:
        both_empty = float(not given and not reference.strip())
        cosine = both_empty if judgement.similarity is None else judgement.similarity
        similarity = metrics["similarity"] = min(1.0, max(0.0, cosine))
    weight = LEVELS[level].similarity_weight
    gate = LEVELS[level].if_rejected if judgement.verdict is False else 1.0
    value = ((1 - weight) * rouge + weight * similarity) * gate
    return Score(value, given or None, metrics, {"similarity_weight": weight, "gate": gate})


def rouge_l(reference: str, given: str) -> float:
    numbers: dict[str, int] = {}
    first, second = (
        [numbers.setdefault(token, len(numbers)) for token in _tokens(text)]
        for text in (reference, given)
    )
    if not first and not second:
        return 1.0
    return 2 * LCSseq.similarity(first, second) / (len(first) + len(second))


def question(
    level: str, reference: str, response: str, template: str, system: str | None = None
) -> Question[bool] | None:
    """With a `system` prompt it is the authors', which has no tags around its texts."""
    if level == "L1" or not (given := clean(response)):
        return None
    texts = {"reference": reference, "response": given}
    span = {"span": LEVELS[level].span}
    text = (
        fill(template, texts | span, "the judge's prompt")
        if system
        else fenced(template, texts, **span)
    )
    return Question(text, read_verdict, warmer=(0, 0.05, 0.1), system=system)


def read_verdict(text: str) -> bool | None:
    """Only a digit that stands alone counts: `85`, or an error that mentions 1, is no verdict."""
    found = re.match(r"""[*`'"]*([01])[*`'".]*(?: *$| *\n|[,:] | \(| [-—–] \D)""", plain(text))
    return found[1] == "1" if found else None


def texts_to_compare(
    level: str, reference: str, response: str, instruction: str | None = None
) -> list[str] | None:
    if level == "L1" or not (given := clean(response)) or not reference.strip():
        return None
    ours = f"Compare the meaning of a reference {LEVELS[level].span} and its reconstruction."
    return [f"Instruct: {instruction or ours}\nText: {text}" for text in (reference.strip(), given)]


def _normalised(text: str) -> str:
    text = "".join(
        c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf"
    )
    return re.sub(r"\s+", " ", text.strip().lower().replace(",", ""))


def _tokens(text: str) -> list[str]:
    text = PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text)).strip().lower()
    if " " in text and not re.search(f"[{CJK}]", text):
        return text.split()
    return re.findall(f"[{CJK}]|[^ {CJK}]+", text)
