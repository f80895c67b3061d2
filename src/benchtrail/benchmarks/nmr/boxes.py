"""The authors' way to read a box, for references and replies alike."""

import re

Count = int | tuple[str, int]
Label = int | str
Pairs = set[frozenset[Label]]


def last_box(text: str) -> str | None:
    """Braces are not balanced: a box ends at the first closing one."""
    found = re.findall(r"\\boxed\{([^}]+)\}", text[: text.rfind("}") + 1])
    return found[-1].strip() if found else None


def last_plain_box(text: str) -> str | None:
    found = re.findall(r"boxed\s*\{([^{}]*)\}", text.rpartition("</think>")[2])
    return found[-1] if found else None


def count_in(box: str | None, form: str) -> Count | None:
    if box is None:
        return None
    if form == "T3a":
        size, *rest = box.split(",")
        difference = _integer(rest[0]) if rest else None
        return None if difference is None else (size.strip().lower(), difference)
    if form == "T3b":
        return _labelled_count(box)
    if (whole := _integer(box)) is not None:
        return whole
    digits = re.findall(r"\d+", box)
    return _integer(digits[-1]) if digits else None


def pairs_in(box: str | None) -> Pairs:
    found = re.findall(r"\(([^,()]+),([^,()]+)\)", box or "")
    return {frozenset(map(_label, pair)) for pair in found}


def _labelled_count(box: str) -> Count | None:
    readings = []
    if "," in box:
        readings.append(box.rsplit(",", 1))
    words = box.rsplit(None, 1)
    if len(words) == 2:
        readings += [words, words[::-1]]
    for label, number in readings:
        if (count := _integer(number)) is not None:
            return " ".join(label.lower().split()), count
    return None


def _label(text: str) -> Label:
    text = text.strip().replace("\\", "")
    number = _integer(text)
    return text.lower() if number is None else number


def _integer(text: str) -> int | None:
    try:
        return int(text)
    except ValueError:
        return None
