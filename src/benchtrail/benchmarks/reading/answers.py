"""Finds an answer that the reply marks as one: in JSON, after a label, in a box or by a phrase."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from benchtrail.benchmarks.base import Reply
from benchtrail.benchmarks.reading.speech import LETTERED, LINE, Passage, Speech, has_content
from benchtrail.benchmarks.reading.words import DENIAL
from benchtrail.benchmarks.reading.wrappers import LONGEST_ANSWER, unwrap

BOX = re.compile(r"(?:boxed|\\fbox) ?$")
SCRIPT_OR_COMMAND = re.compile(r"(?:[\^_}√]|\\[A-Za-z]+)$")
BETWEEN_BOXES = re.compile(
    r"[\s$*\\),]{0,6}(or|and|或|和|[,、&/]|)(?: maybe| perhaps)?[\s$*\\(]{0,6}(?:boxed)?"
)
TAG = re.compile(r"(?is)<answer>((?:(?!<answer>).){0,4000}?)</answer>")
IN_JSON = re.compile(
    r"""(?i)["'](?:final[_ ])?answer["']\s{0,9}:\s{0,9}"""
    r"""(?:"((?:[^"\\\n]|\\.){0,4000})"|([-\w.]{1,99})|\[([^\[\]]{1,400})\]|'([^'\n]{0,400})')"""
)
LABEL = re.compile(
    r"""(?imx)
        (?:\\text\w{0,2}\{)? (?:(?:the|my|correct)\ ){0,2} (?:final\ )?answer(?:\(?s\)?)?
          [*_}\ ]{0,12} (?:(?:is[*_]{0,2}\ ?)?[:：=]|$)
      | (?:最[终終]|正[确確])?答案? [*_\ ]{0,4} (?:[:：=]|$)
      | 【答案】[:：]?"""
)
BEFORE_LABEL = re.compile(r"""(?:^|[\n.!?;,)。，])[ \t>#*_"'`$-]*\Z""")
FINAL_LABEL = re.compile(r"(?i)\bfinal answer[*_ ]{0,4}(?:is\b[*_]{0,2} ?:?|[:：])")
PHRASE = re.compile(
    r"""(?ix) (?<!wrong\ )(?<!incorrect\ )(?<!is\ the\ )(?<!'s\ the\ )
    \b(?:answer | (?:correct|right|best|closest|final)\ (?:choice|option)(?:\ letter)?)
      (?: \ (?:to|for|that|from|among|based)\ (?:(?!\ is\b)[^.\n:]){1,80} | \ (?:choice|option) )?
      [*_\ ]{0,4} (?: (?:is|(?:would|should|must|will)\ be)\b[*_]{0,2}\ ?:? | : )
    | (?:答案|正[确確]选项|正確選項)(?:应该|應該|应|應)?[是为為][:：]?
    | (?:故|应|應|所以)[选選][择擇]?"""
)
# What follows "the answer is" where a reply only talks about its answer.
TALK = re.compile(
    r"(?i)\W*(?:based|because|as follows|derived|found|obtained|calculated|determined|given by"
    r"|supported|rounded|(?:in)?correct|wrong|consistent|helpful|clear|useful)\b"
)
# What comes before it in the same clause, where the reply does not stand by it.
UNMEANT = re.compile(
    r"(?i)(?:(?:n't|\bnot|\bwhether|\b(?:verify|check|explain|confirm|how))\b[^,.;:\n]*"
    r"|\bif (?:the )?|\bif [^.\n]*\bwere\b[^.\n]*|不[^，。,\n]*|错误|錯誤)\Z"
)
PLACEHOLDERS = {"", "final answer", "final_answer", "answer", "...", "…"}
MOST_CANDIDATES = 20
LONGEST_ITEM = 60


class Answer(NamedTuple):
    text: str
    marked: bool  # boxed, tagged or labelled, rather than just the reply's last line
    lines: tuple[str, ...] = ()  # of a reply that marks nothing


def final_answer(reply: Reply, braces: bool = False) -> Answer | None:
    """The marked answer, or else the last line. With `braces`, plain {…} marks an answer too."""
    speech = Speech(reply, braces=braces, several=True)
    if marked := in_json(speech) or labelled(speech) or boxed(speech) or phrased(speech):
        return Answer(marked.text, True)
    lines = tuple(line.text for line in speech.lines)
    return Answer(unwrap(lines[-1]), False, lines) if lines and not reply.truncated else None


def in_json(speech: Speech) -> Passage | None:
    for found in list(IN_JSON.finditer(speech.text))[-1:]:
        group = found.lastindex or 0
        text = found[group].replace('"', "") if found[3] else found[group].replace('\\"', '"')
        return Passage(unwrap(text.replace("\\\\", "\\")), *found.span(group), True)
    return None


def labelled(speech: Speech) -> Passage | None:
    """What follows the last "Answer:", unless a box comes later."""
    box = _last_box(speech)
    return _after(_labels(speech.text, box.end if box else 0), speech.text, speech.truncated)


def boxed(speech: Speech) -> Passage | None:
    if (box := _last_box(speech)) is None:
        return None
    inner = _after(_labels(box.text, 0), box.text, cut_off=False)
    is_denied = re.search(r"\bnot [$\\(]*boxed\Z", speech.text[max(0, box.start - 16) : box.start])
    return box._replace(text="not " * bool(is_denied) + (inner.text if inner else unwrap(box.text)))


def phrased(speech: Speech) -> Passage | None:
    """What follows "the answer is"."""
    text = speech.text
    ends = [
        end
        for start, end in [phrase.span() for phrase in PHRASE.finditer(text)][-MOST_CANDIDATES:]
        if not TALK.match(text[end : end + 40])
        and not UNMEANT.search(text[max(0, start - 40) : start])
    ]
    found = _after(ends, text, speech.truncated)
    return None if found and re.fullmatch(r"[^.。]*[?？]", found.text) else found


def _labels(text: str, start: int) -> list[int]:
    """Where each label ends. A plain one must open its line or its clause."""
    ends = {label.end() for label in FINAL_LABEL.finditer(text, start)}
    for label in LABEL.finditer(text, start):
        before = text[max(0, label.start() - 12) : label.start()]
        if label[0].startswith("【") or BEFORE_LABEL.search(before):
            ends.add(label.end())
    return sorted(ends)[-MOST_CANDIDATES:]


def _last_box(speech: Speech) -> Passage | None:
    text = speech.text
    tags = (Passage(tag[1], *tag.span(), True) for tag in TAG.finditer(text))
    boxes = sorted([*_groups(text, speech.braces), *tags], key=lambda box: -box.end)
    filled = (b for b in boxes[:MOST_CANDIDATES] if unwrap(b.text).lower() not in PLACEHOLDERS)
    if (last := next(filled, None)) is None:
        return None
    for earlier in filled:
        if earlier.start > last.start:
            if text[last.start] == "<":  # a box inside a tag
                last = earlier._replace(end=last.end)
        elif joint := BETWEEN_BOXES.fullmatch(text, earlier.end, last.start):
            is_a_list = joint[1] or re.search(r"(?<!\\),", joint[0])
            if not (is_a_list or speech.several):
                continue  # a step, and then its result
            distinct = dict.fromkeys(unwrap(box.text) for box in (earlier, last))
            last = last._replace(text=f" {joint[1] or ','} ".join(distinct), start=earlier.start)
    return last


def _groups(text: str, braces: bool) -> Iterator[Passage]:
    """Each box, with its braces balanced."""
    opened = []
    for brace in re.finditer(r"[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened and brace.start() - (start := opened.pop()) < LONGEST_ANSWER:
            before = text[max(0, start - 16) : start]
            if BOX.search(before) or (braces and not SCRIPT_OR_COMMAND.search(before)):
                content = text[start + 1 : brace.start()].removesuffix("\\")
                yield Passage(content, start, brace.end(), True)


def _after(ends: list[int], text: str, cut_off: bool) -> Passage | None:
    """The first line with content after the last of these places that has one."""
    for end in reversed(ends):
        opening = text[text.rfind("\n", 0, end) + 1 : end]
        lines = []
        for line in LINE.finditer(text, end, end + LONGEST_ANSWER):
            is_first = "\n" not in text[end : line.start()]
            said = _without_closer(opening, line[0]) if is_first else line[0]
            if has_content(said) and not (cut_off and line.end() == len(text)):
                lines.append(Passage(said, line.start(), line.start() + len(line[0].rstrip())))
        are_steps = [line.text[:2] for line in lines[:2]] == ["1.", "2."]
        if lines and not are_steps:
            return _joined(lines)
    return None


def _joined(lines: list[Passage]) -> Passage:
    """The first line and, where it starts a list of options, the rest of that list."""
    taken = lines[:1]
    style = re.sub("[A-Z]", "[A-Z]", re.escape(lines[0].text[:3].ljust(3)))
    for line in lines[1:] if LETTERED.match(lines[0].text) else ():
        is_item = re.match(style, line.text) and len(line.text) <= LONGEST_ITEM
        is_remark = DENIAL.search(line.text) or re.search(r" (?:is|are|was|would) ", line.text)
        if not is_item or is_remark or line.start - taken[-1].end > 4:
            break
        taken.append(line)
    texts = (re.sub(r"(?i)^\s*([->] (?=\D)|the answer is )", "", line.text) for line in taken)
    return Passage(", ".join(map(unwrap, texts)), taken[0].start, taken[-1].end, True)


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
