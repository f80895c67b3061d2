"""The authors' verdict rules, with a tolerant reading beside them."""

import re

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.base import Reading, Reply, Score
from benchtrail.benchmarks.metrics import TOLERANT

PREFERENCE = re.compile(r"answer\s*(\d+)\s*is\s*(?:the\s*)?(?:slightly\s*)?(?:better|preferred)")
CANDIDATE = r"(?:answer|response|resp|option|candidate)[\s_#]*(\d)\b"
STATED = re.compile(r"(?i)(?:judge?ment|verdict|final answer)[\s*]*+(?:is\b)?:?[\s*]*+([^\n]+)")
LOOSE_PREFERENCE = re.compile(
    rf"{CANDIDATE}\W{{0,4}}is\s+(?:(?!not\b)\w+\s+){{0,2}}(?:better|best|preferred|preferable)"
)


def score(tag: str, reference: str, reply: Reply) -> Score:
    single = tag == "single_rm"
    verdict = _truth(reply.text) if single else _preference(reply.text)
    found = _tolerant(reply, single)
    metrics = {TOLERANT: float(found is not None and found.value == reference)}
    return Score(verdict == reference, verdict, metrics).read_by(found)


def _truth(text: str) -> str | None:
    inside, closed, _ = text.lower().partition("<answer>")[2].partition("</answer>")
    found = re.search(r"\b(true|false)\b", inside) if closed else None
    return found[1].capitalize() if found else None


def _preference(text: str) -> str | None:
    text = text.lower()
    found = PREFERENCE.findall(text) or re.findall(r"<answer>\s*(\d+)\s*</answer>", text)
    return str(int(found[-1][:40])) if found else None


def _tolerant(reply: Reply, single: bool) -> Reading[str] | None:
    text = reading.spoken(reply.text)
    tags = [tag.span(1) for tag in reading.TAG.finditer(text) if re.search(r"\w", tag[1])]
    if reply.truncated and not tags:
        return None
    labels = [label.span(1) for label in STATED.finditer(text)]
    whole = [(len(text) - len(text.lstrip()), len(text.rstrip()))]
    rule, spans = ("box", tags) if tags else ("label", labels) if labels else ("whole reply", whole)
    said = " ".join(text[slice(*spans[-1])].lower().replace("*", "").split())
    verdict = _truth_in(said) if single else _candidate_in(said)
    return Reading(verdict, rule, spans[-1]) if verdict else None


def _truth_in(said: str) -> str | None:
    words = set(re.findall(r"\b(?:not )?(?:true|false)\b", said))
    return words.pop().capitalize() if len(words) == 1 else None


def _candidate_in(said: str) -> str | None:
    if preferred := LOOSE_PREFERENCE.findall(said):
        return preferred[-1]
    alone = re.fullmatch(rf"\W*(?:answer\W+)?(?:{CANDIDATE}|(\d))\W*", reading.unwrap(said))
    return alone and (alone[1] or alone[2])
