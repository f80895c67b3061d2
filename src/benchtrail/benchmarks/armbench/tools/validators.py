"""The 19 checks of a response against a constraint, by the authors' rules."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from benchtrail.benchmarks.armbench.tools.sentences import splitter
from benchtrail.benchmarks.armbench.tools.tool import Refusal, Scene, Tool, parameter
from benchtrail.core.records import Record

Split = Callable[[str], list[str]]
INTEGER = {"type": "integer"}
STRING = {"type": "string"}
PARAMETERS = {
    "response": parameter("string", "The name of the text to check: text_0. Not the text itself."),
    "lower_bound": parameter("integer", "The least allowed."),
    "upper_bound": parameter("integer", "The most allowed."),
    "lower_bound_times": parameter("integer", "The fewest mentions allowed."),
    "upper_bound_times": parameter("integer", "The most mentions allowed."),
    "ranges": parameter(
        "array", "[least, most] for each paragraph.", {"type": "array", "items": INTEGER}
    ),
    "substring": parameter("string", "The text to look for."),
    "substrings": parameter("array", "The texts to look for.", STRING),
    "keywords": parameter("array", "The words to count.", STRING),
    "precision": parameter("integer", "The number of decimals."),
}
BOUNDS = ("lower_bound", "upper_bound")
MENTIONS = ("keywords", "lower_bound_times", "upper_bound_times")


def _clean(text: str) -> str:
    return "\n".join(line.strip() for line in text.splitlines()).strip()


def _whole(text: str) -> list[str]:
    return [text]


def _paragraphs(text: str) -> list[str]:
    return [part for part in re.split(r"\n\s*\n", text) if part.strip()]


def _sentences(text: str) -> list[str]:
    return splitter()[1](text)


def _sentences_or_verses(paragraph: str) -> list[str]:
    lines = paragraph.split("\n")
    short = sum(len(line) < 60 for line in lines) / len(lines)
    hyphened = sum(line.endswith("-") for line in lines) / len(lines)
    dashed = sum(line.endswith(" -") for line in lines) / len(lines)
    is_poem = len(lines) > 1 and 0.4 * short + 0.4 * hyphened + 0.2 * dashed > 0.6
    return lines if is_poem else _sentences(paragraph)


def _counts(parts: Split, units: Split, text: str, least: int, most: int) -> bool:
    return all(least <= len(units(part)) <= most for part in parts(_clean(text)))


def _counts_by_paragraph(text: str, ranges: list[list[int]]) -> bool:
    paragraphs = _paragraphs(_clean(text))
    if any(len(bounds) != 2 for bounds in ranges):
        raise Refusal("each of 'ranges' must be [least, most].")
    return len(paragraphs) == len(ranges) and all(
        least <= len(_sentences(paragraph)) <= most
        for paragraph, (least, most) in zip(paragraphs, ranges, strict=True)
    )


def _lacks(text: str, substrings: list[str]) -> bool:
    return not any(substring.lower() in _clean(text).lower() for substring in substrings)


def _edges(parts: Split, has: Callable[[str, str], bool], text: str, substring: str) -> bool:
    def bare(text: str) -> str:
        return text.strip().lower().strip(".…").strip()

    return all(has(bare(part), bare(substring)) for part in parts(text))


def _mentions(text: str, keyword: str) -> int:
    edge = "" if keyword.startswith("#") else r"\b"
    return len(re.findall(f"{edge}{re.escape(keyword.lower())}{edge}", _clean(text).lower()))


def _each_mentioned(text: str, keywords: list[str], least: int, most: int) -> bool:
    return all(least <= _mentions(text, keyword) <= most for keyword in keywords)


def _total_mentioned(text: str, keywords: list[str], least: int, most: int) -> bool:
    return least <= sum(_mentions(text, keyword) for keyword in keywords) <= most


def _decimals(suffix: str, text: str, precision: int) -> bool:
    return all(len(found) == precision for found in re.findall(rf"\d+\.(\d+){suffix}", text))


def _fits(value: Any, schema: Record) -> bool:
    if schema["type"] == "array":
        return isinstance(value, list) and all(_fits(item, schema["items"]) for item in value)
    return isinstance(value, str if schema["type"] == "string" else int | float)


def _tool(name: str, asks: str, check: Callable[..., bool], *takes: str) -> Tool:
    def run(scene: Scene, response: str, **arguments: Any) -> Record:
        texts = scene.context.get("texts", {})
        if response not in texts:
            raise Refusal(
                f"'response' must be a text's name: {', '.join(texts) or 'there is none'}."
            )
        for key, value in arguments.items():
            if not _fits(value, PARAMETERS[key]):
                raise Refusal(f"'{key}' has the wrong type. {PARAMETERS[key]['description']}")
        result = {"text": f"Check result: {check(texts[response], *arguments.values())}"}
        return result | {"splitter": splitter()[0]} if "sentence" in name else result

    parameters = {key: PARAMETERS[key] for key in ("response", *takes)}
    return Tool(f"check_{name}", f"Check whether {asks}.", parameters, run)


TOOLS = [
    *(
        _tool(f"whether_{name}_in_range", f"{asks} is in range", partial(_counts, *split), *BOUNDS)
        for name, asks, *split in (
            ("response_paragraph_number", "the number of paragraphs", _whole, _paragraphs),
            ("response_sentence_number", "the number of sentences", _whole, _sentences),
            (
                "each_paragraph_sentence_number",
                "each paragraph's number of sentences",
                _paragraphs,
                _sentences_or_verses,
            ),
            ("response_word_count", "the number of words", _whole, str.split),
            (
                "each_paragraph_word_count",
                "each paragraph's number of words",
                _paragraphs,
                str.split,
            ),
        )
    ),
    _tool(
        "whether_each_paragraph_sentence_number_in_range_list",
        "each paragraph's number of sentences is in its own range",
        _counts_by_paragraph,
        "ranges",
    ),
    _tool(
        "whether_whole_response_not_contain_certain_substrings",
        "none of the substrings occurs",
        _lacks,
        "substrings",
    ),
    _tool(
        "whether_whole_response_not_contain_certain_substring",
        "the substring does not occur",
        lambda text, substring: _lacks(text, [substring]),
        "substring",
    ),
    *(
        _tool(
            f"whether_{scope}_{edge}_with_certain_substring",
            f"{scope.replace('_', ' ').replace('whole', 'the')} {edge}s with the substring",
            partial(_edges, parts, has),
            "substring",
        )
        for scope, parts in (
            ("each_sentence", _sentences),
            ("each_paragraph", _paragraphs),
            ("whole_response", _whole),
        )
        for edge, has in (("begin", str.startswith), ("end", str.endswith))
    ),
    _tool(
        "whether_each_keyword_in_list_mentioned_in_range",
        "each keyword's number of mentions is in range",
        _each_mentioned,
        *MENTIONS,
    ),
    _tool(
        "whether_total_keyword_in_list_mentioned_in_range",
        "the keywords' total number of mentions is in range",
        _total_mentioned,
        *MENTIONS,
    ),
    _tool(
        "whether_has_no_arabic_number_in_response",
        "no number is written in digits",
        lambda text: not re.search(r"\b\d+\b", text),
    ),
    _tool(
        "number_precision_in_response",
        "every decimal number has that many decimals",
        partial(_decimals, ""),
        "precision",
    ),
    _tool(
        "percentage_number_precision_in_response",
        "every decimal percentage has that many decimals",
        partial(_decimals, "%"),
        "precision",
    ),
]
