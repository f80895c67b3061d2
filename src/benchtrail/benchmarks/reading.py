"""Reads a reply as a careful person would. No headline metric of a published benchmark does."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from benchtrail.benchmarks.base import Reply

THINKING = "think|thinking|thought|reasoning"
THINKING_ENDS = re.compile(rf"</(?:{THINKING})>|<｜end▁of▁thinking｜>|◁/think▷", re.IGNORECASE)
THINKING_STARTS = re.compile(rf"<(?:{THINKING})>|◁think▷", re.IGNORECASE)
BOX = re.compile(r"(?:boxed|\\fbox) ?$")
SCRIPT_OR_COMMAND = re.compile(r"(?:[\^_}]|\\[A-Za-z]+)$")
TAG = re.compile(r"<answer>((?:(?!<answer>).){0,4000}?)</answer>", re.IGNORECASE | re.DOTALL)
LABEL = re.compile(
    r"(?:\b|(?<=_))(final )?(?:answer|答案)[*_ ]{0,4}"
    r"(?:is\b[*_]{0,2} ?:?|[:：=]|(?<=答案)是|(?=\n))"
    r"(?:[*_]{2}(?=\s))?\s{0,20}([^\n]{1,2000})",
    re.IGNORECASE,
)
WRAPPER = re.compile(r"\\(?:boxed|fbox|text\w{0,2}|math\w{2,3}|mbox|operatorname|bm) ?\{([^{}]*)\}")
FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
AROUND = re.compile(
    r"(\*{1,3}|_{1,2}|`+|\${1,2}|[\"'])(.+)\1|\\[(\[](.+)\\[)\]]|[“‘](.+)[”’]|\{([^{}]*|\{.*\})\}",
    re.DOTALL,
)
NUMBER = re.compile(
    r"(?<![\w.^/])[-+]?[$€£¥]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,40}|(?=\.\d))(?:\.\d{1,40})?"
    r"(?:[eE][-+]?\d{1,3})?(?:/\d{1,20})?(?!\d|\.\d)"
)
SCALES = re.compile(r"\b(hundred|thousand|million|billion|dozen|half|or|not|than|least|most)\b")
NUMBER_WORDS = [
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen", "twenty"),
]
PLACEHOLDERS = {"", "final answer", "final_answer", "answer", "...", "…"}
LONGEST_ANSWER = 4000


class Answer(NamedTuple):
    text: str
    marked: bool  # boxed, tagged or labelled, rather than just the end of the reply


def visible(text: str) -> str:
    """The reply without its thinking, whether that was closed or cut off."""
    return THINKING_STARTS.split(THINKING_ENDS.split(text)[-1])[0].strip()


def final_answer(reply: Reply, braces: bool = False) -> Answer | None:
    """The answer that the reply ends on. With `braces`, plain {…} marks one too."""
    text = visible(reply.text)
    marked = [*_groups(text, braces), *((tag.end(), tag[1]) for tag in TAG.finditer(text))]
    labels = [label for label in LABEL.finditer(text) if unwrap(label[2])]
    marked = [item for item in marked if unwrap(item[1]).lower() not in PLACEHOLDERS]
    end, found = max(marked, default=(-1, ""))
    # "The answer is" may just talk about a box, whereas "Final answer" or a new line replaces it.
    later = [
        label
        for label in labels
        if label.start() >= end and (not marked or label[1] or re.match(r"\S+:", label[0]))
    ]
    if later:
        label = next((label for label in reversed(later) if label[1]), later[-1])
        if not (reply.truncated and label.end() == len(text)):
            bold = re.match(r"\*\*(.+?)\*\*(?! ?(?:or|and)\b|,)", label[2])
            line = bold[1] if bold else label[2].rstrip("* ") if label[2][0] != "*" else label[2]
            return Answer(unwrap(re.sub(r"\*\*\.$", "", line)), True)
    if marked:
        inner = (
            final_answer(Reply(found), braces) if LABEL.search(found) or "boxed" in found else None
        )
        return Answer(inner.text if inner and inner.marked else unwrap(found), True)
    if reply.truncated or not text:
        return None
    return Answer(unwrap(text.strip("`\n").rsplit("\n", 1)[-1]), False)


def _groups(text: str, braces: bool) -> Iterator[tuple[int, str]]:
    """The end and content of each box, with its braces balanced."""
    opened = []
    for brace in re.finditer(r"[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            start = opened.pop()
            before = text[max(0, start - 16) : start]
            plain = braces and not SCRIPT_OR_COMMAND.search(before)
            if (plain or BOX.search(before)) and brace.start() - start < LONGEST_ANSWER:
                yield brace.end(), text[start + 1 : brace.start()].removesuffix("\\")


def unwrap(text: str) -> str:
    """The text without LaTeX and Markdown around it, and without a closing full stop."""
    text = text[-LONGEST_ANSWER:]
    for _ in range(12):
        before = text
        text = FRACTION.sub(r"\1/\2", WRAPPER.sub(r"\1", text)).replace("{,}", ",")
        text = re.sub(r"\\[ ,;:]|\\q?quad|~(?!\d)", " ", re.sub(r"\\(left|right|!)", "", text))
        text = re.sub(r"\^\{?\\circ\}?", "°", re.sub(r"\\([_%$&#])", r"\1", text))
        text = text.strip().removesuffix("。")
        text = text if text.endswith("..") else text.removesuffix(".")
        if around := AROUND.fullmatch(text):
            inner = next(group for group in around.groups()[1:] if group is not None)
            text = text if around[1] and around[1] in inner else inner
        if text == before:
            break
    return text


def normalised(text: str) -> str:
    text = unicodedata.normalize("NFKC", unwrap(text)).casefold().replace("−", "-")
    return re.sub(r" ?([,;:/]) ?", r"\1", " ".join(text.split()))


def as_number(text: str) -> Decimal | None:
    """The value of a text that is one number, with at most a currency or a percent sign."""
    text = normalised(text).removesuffix("%").strip()
    if text in NUMBER_WORDS:
        return Decimal(NUMBER_WORDS.index(text))
    if re.fullmatch(r"-?\d{1,40},(\d{1,2}|\d{4,40})|-?0,\d{3}", text):  # a decimal comma
        return Decimal(text.replace(",", "."))
    return _value(text) if NUMBER.fullmatch(text) else None


def number_in(answer: Answer) -> Decimal | None:
    """The one number that an answer gives, as in `17 apples` or `3 + 4 = 7`."""
    if (whole := as_number(answer.text)) is not None:
        return whole
    text = answer.text.replace("−", "-").lower()
    sentences = re.split(r"(?<=[.!])\s+|,? (?:because|since) ", text)
    sentence = next(
        (s for s in (sentences if answer.marked else sentences[::-1]) if _counts(s)), ""
    )
    bold = re.findall(r"\*\*([^*]*\d[^*]*)\*\*", sentence)
    text = bold[0] if len(bold) == 1 else re.split(r"[=≈]", sentence)[-1]
    if SCALES.search(text) or re.search(r"\\(sqrt|pi|times|cdot)|\d\^|\d[kπ]\b", text):
        return None
    values = {_value(found) for found in NUMBER.findall(re.sub(r"\^\{?\d\}?", "", text))}
    words = {
        Decimal(NUMBER_WORDS.index(w)) for w in re.findall(r"[\w-]+", text) if w in NUMBER_WORDS
    }
    values = values or {*words}
    return values.pop() if len(values) == 1 else None


def _counts(sentence: str) -> bool:
    return bool(re.search(r"\d", sentence) or set(re.findall(r"\w+", sentence)) & set(NUMBER_WORDS))


def _value(text: str) -> Decimal | None:
    top, _, bottom = re.sub(r"[$€£¥,]", "", text).partition("/")
    if not bottom:
        return Decimal(top)
    return Decimal(top) / Decimal(bottom) if int(bottom) else None


def matches(answer: Answer | None, reference: str) -> bool:
    """Normalised equality. A number matches by value, unless zeros in front make it a code."""
    if answer is None:
        return False
    wanted = normalised(reference)
    sentences = re.split(r"(?<=[.!])\s+", answer.text)
    if wanted in (normalised(answer.text), normalised(sentences[0 if answer.marked else -1])):
        return True
    if re.match(r"0\d", wanted):
        return NUMBER.findall(answer.text) == [wanted]
    number = None if "," in wanted and not NUMBER.fullmatch(wanted) else as_number(reference)
    return number is not None and number_in(answer) == number


def choice(answer: Answer | None, options: Sequence[str]) -> str | None:
    """The one option's letter that an answer gives, by letter or by the option's text."""
    if answer is None:
        return None
    letters = "".join(chr(ord("A") + at) for at in range(len(options) or 26))
    text = re.sub(r"(?i)^(option|choice)\s+", "", answer.text.replace("*", ""))
    if alone := re.fullmatch(rf"(?i)[(\[]?([{letters}])[)\]]?", text):
        return alone[1].upper()
    named = [
        letters[at] for at, option in enumerate(options) if normalised(option) == normalised(text)
    ]
    if len(named) == 1:
        return named[0]
    # "A" and "I" before a small word are English, unless that word is about the option.
    word = r"(?![AI] (?!is\b|because\b|since\b|or\b|and\b)[a-z]|I')"
    mentioned = list(re.finditer(rf"(?<![\w'-]){word}([{letters}])(?![\w'-])", text))
    if not mentioned or re.search(rf"\b[{letters}]\)?\s*(or|and|,|/|&)\s*\(?[{letters}]\b", text):
        return None
    if mentioned[0].start() <= 1 and (answer.marked or re.match(r"\(?.[.):]", text)):
        return mentioned[0][1]
    denied = re.search(r"(?i)\b(not|rules? out|wrong|incorrect)\b|n't", text)
    return mentioned[0][1] if len({found[1] for found in mentioned}) == 1 and not denied else None
