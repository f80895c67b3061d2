"""Finds the answer that a reply ends on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from benchtrail.benchmarks.base import Reply
from benchtrail.benchmarks.reading.wrappers import LONGEST_ANSWER, unwrap

THINKING = "think|thinking|thought|reasoning"
THINKING_ENDS = re.compile(
    rf"(?i)</(?:{THINKING})>|<｜end▁of▁thinking｜>|◁/think▷|\[/think\]|<\|end_of_thought\|>"
)
THINKING_STARTS = re.compile(rf"(?i)<(?:{THINKING})>|◁think▷|\[think\]|<\|begin_of_thought\|>")
BOX = re.compile(r"(?:boxed|\\fbox) ?$")
SCRIPT_OR_COMMAND = re.compile(r"(?:[\^_}]|\\[A-Za-z]+)$")
TAG = re.compile(r"(?is)<answer>((?:(?!<answer>).){0,4000}?)</answer>")
IN_JSON = re.compile(r'(?i)"(?:final[_ ])?answer"\s*:\s*(?:"((?:[^"\\\n]|\\.)*)"|([-\w.]+))')
# A label that states the answer, as against prose that may merely talk about one.
STATED = re.compile(
    r"""(?imx)
    (?: (?:^|(?<=[.!?;,)。]))[ \t>\#*_"'`-]{0,8} (?:\\text\w*\{)? (?:(?:the|my|correct)\ ){0,2}
        (?:final\ )?(?:answer|(?:最终)?答案) [*_}\ ]{0,4} (?:[:：=]|$)
      | \bfinal\ answer [*_\ ]{0,4} (?:is\b[*_]{0,2}\ ?:?|[:：]) )"""
)
IN_PROSE = re.compile(
    r"(?i)(?<!wrong )(?<!incorrect )\b(?:answer|correct choice|correct option)[*_ ]{0,4}"
    r"(?:is\b[*_]{0,2} ?:?|:)|答案[是为][:：]?"
)
PLACEHOLDERS = {"", "final answer", "final_answer", "answer", "...", "…"}
MOST_CANDIDATES = 20


class Answer(NamedTuple):
    text: str
    marked: bool  # boxed, tagged or labelled, rather than just the reply's last line
    lines: tuple[str, ...] = ()  # of a reply that marks nothing


class Span(NamedTuple):
    end: int
    start: int
    content: str


def visible(text: str) -> str:
    """The reply without its thinking, whether that was closed or cut off."""
    return THINKING_STARTS.split(THINKING_ENDS.split(text)[-1])[0].strip()


def final_answer(reply: Reply, braces: bool = False) -> Answer | None:
    """With `braces`, plain {…} marks an answer too."""
    text = (
        visible(reply.text).replace("<|begin_of_box|>", "\\boxed{").replace("<|end_of_box|>", "}")
    )
    text = re.sub(r"(<\|\w+\|>|</s>|<end_of_\w+>)\Z|</?(b|strong)>", "", text).strip()
    if quoted := IN_JSON.findall(text):
        return Answer(unwrap("".join(quoted[-1]).replace('\\"', '"').replace("\\\\", "\\")), True)
    boxed = _last_box(text, braces)
    stated = _after_label(STATED, text, boxed.end if boxed else 0, reply.truncated)
    if stated is None and boxed:
        inner = boxed.content
        stated = _after_label(STATED, inner, 0, cut_off=False) or unwrap(inner)
    if stated := stated or _after_label(IN_PROSE, text, 0, reply.truncated):
        return Answer(stated, True)
    lines = tuple(filter(_has_content, text.split("\n")))
    return Answer(unwrap(lines[-1]), False, lines) if lines and not reply.truncated else None


def _last_box(text: str, braces: bool) -> Span | None:
    tags = (Span(tag.end(), tag.start(), tag[1]) for tag in TAG.finditer(text))
    spans = sorted([*_groups(text, braces), *tags], reverse=True)[:MOST_CANDIDATES]
    filled = (span for span in spans if unwrap(span.content).lower() not in PLACEHOLDERS)
    if (last := next(filled, None)) is None:
        return None
    for earlier in filled:
        if earlier.start > last.start and text[last.start] == "<":  # a box inside a tag
            return last._replace(content=earlier.content)
        if re.fullmatch(r"\W{0,6}or\W{0,6}(boxed)?", text[earlier.end : last.start]):
            return last._replace(content=f"{earlier.content} or {last.content}")
    return last


def _groups(text: str, braces: bool) -> Iterator[Span]:
    """Each box, with its braces balanced."""
    opened = []
    for brace in re.finditer(r"[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened and brace.start() - (start := opened.pop()) < LONGEST_ANSWER:
            before = text[max(0, start - 16) : start]
            if BOX.search(before) or (braces and not SCRIPT_OR_COMMAND.search(before)):
                yield Span(brace.end(), start, text[start + 1 : brace.start()].removesuffix("\\"))


def _after_label(label: re.Pattern[str], text: str, start: int, cut_off: bool) -> str | None:
    for found in list(label.finditer(text, start))[: -MOST_CANDIDATES - 1 : -1]:
        following = text[found.end() : found.end() + LONGEST_ANSWER].split("\n")
        opening = text[text.rfind("\n", 0, found.end()) + 1 : found.end()]
        following[0] = _without_closer(opening, following[0])
        whole_lines = following[:-1] if cut_off else following
        lines = list(filter(_has_content, whole_lines))
        steps = [line[:2] for line in lines[:2]] == ["1.", "2."]  # the working, not the answer
        if lines and not steps:
            return unwrap(re.sub(r"(?i)^\s*([->] (?=\D)|the answer is )", "", lines[0]))
    return None


def _without_closer(opening: str, rest: str) -> str:
    """Emphasis that opens before a label closes right after it, or at the end of its line."""
    opened = [mark for mark in ("**", "__", "`", '"') if opening.count(mark) % 2]
    if opening.replace("**", "").lstrip().removeprefix("* ").count("*") % 2:
        opened.append("*")
    if opening.count("{") > opening.count("}"):
        opened.append("}")
    for mark in opened:
        rest = rest.replace(mark, "", 1)
    return rest.rstrip("$ ") if opening.count("$") % 2 else rest


def _has_content(line: str) -> bool:
    return not re.fullmatch(r"\s*(```\w*|\$\$|\\[\[\]]|-{3,}|[*_.:]*)\s*", line)
