"""The authors' verdict rules, with a tolerant reading beside them."""

import re

from benchtrail.benchmarks import reading
from benchtrail.benchmarks.base import Reply, Score

PREFERENCE = re.compile(r"answer\s*(\d+)\s*is\s*(?:the\s*)?(?:slightly\s*)?(?:better|preferred)")
CANDIDATE = r"(?:answer|response|resp|option|candidate)[\s_#]*(\d)\b"
LOOSE_PREFERENCE = re.compile(
    rf"{CANDIDATE}\W{{0,4}}is\s+(?:(?!not\b)\w+\s+){{0,2}}(?:better|best|preferred|preferable)"
)


def score(tag: str, reference: str, reply: Reply) -> Score:
    single = tag == "single_rm"
    verdict = _truth(reply.text) if single else _preference(reply.text)
    tolerant = _tolerant(reply, single) == reference
    return Score(verdict == reference, verdict, {"tolerant_accuracy": float(tolerant)})


def _truth(text: str) -> str | None:
    inside, closed, _ = text.lower().partition("<answer>")[2].partition("</answer>")
    found = re.search(r"\b(true|false)\b", inside) if closed else None
    return found[1].capitalize() if found else None


def _preference(text: str) -> str | None:
    text = text.lower()
    found = PREFERENCE.findall(text) or re.findall(r"<answer>\s*(\d+)\s*</answer>", text)
    return str(int(found[-1][:40])) if found else None


def _tolerant(reply: Reply, single: bool) -> str | None:
    text = reading.visible(reply.text).lower().replace("*", "")
    tagged = [tag for tag in reading.TAG.findall(text) if re.search(r"\w", tag)]
    if reply.truncated and not tagged:
        return None
    stated = re.findall(r"(?:judge?ment|verdict|final answer)\s*(?:is\b)?:?\s*([^\n]+)", text)
    said = (tagged or stated or [text])[-1]
    if single:
        words = set(re.findall(r"\b(?:not )?(?:true|false)\b", said))
        return words.pop().capitalize() if len(words) == 1 else None
    if preferred := LOOSE_PREFERENCE.findall(said):
        return preferred[-1]
    alone = re.fullmatch(rf"\W*(?:answer\W+)?(?:{CANDIDATE}|(\d))\W*", reading.unwrap(said))
    return alone and (alone[1] or alone[2])
