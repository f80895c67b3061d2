"""The marks that models put around their thinking. Every scorer and every judge goes by them."""

import re
from typing import NamedTuple


class Marks(NamedTuple):
    """Two patterns. A reply may lack the first, which a chat template can have supplied."""

    opens: str
    closes: str


TAGS = "think|thinking|thought|reasoning|seed:think"
MARKS = {
    "tags": Marks(f"<(?:{TAGS})>", f"</(?:{TAGS})>"),
    "DeepSeek": Marks("<think>", "<｜end▁of▁thinking｜>"),
    "Kimi": Marks("◁think▷", "◁/think▷"),
    "Magistral": Marks(r"\[think\]", r"\[/think\]"),
    "OpenThinker": Marks(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    "gpt-oss": Marks(
        r"<\|channel\|>(?:analysis|commentary)",
        r"<\|channel\|>final(?: ?<\|constrain\|>\w{1,20})?<\|message\|>",
    ),
    "gpt-oss without special tokens": Marks(r"(?-i:\Aanalysis(?=[A-Z]))", "(?-i:assistantfinal)"),
    "Gemma": Marks(r"<\|channel>thought", r"<channel\|>"),
    "MedGemma": Marks("<unused94>", "<unused95>"),
    "Cohere": Marks(r"<\|start_thinking\|>", r"<\|end_thinking\|>"),
    "Ollama's command line": Marks(r"\AThinking\.\.\.\n", r"\n\.\.\.done thinking\."),
    "named sections": Marks(
        r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>|<\|open\|>response<\|sep\|>"
    ),
}
OPENS = re.compile("|".join(marks.opens for marks in MARKS.values()), re.IGNORECASE)
CLOSES = re.compile("|".join(marks.closes for marks in MARKS.values()), re.IGNORECASE)
# Each mark holds one of these, which are far quicker to look for.
SIGNS = ("<", "◁", "[", "...", "analysis", "assistantfinal")
# What a server leaves in a reply that is no part of what the model said.
TOKENS = re.compile(
    r"<\|close\|>response|<\|\w{1,30}\|>|</s>|<end_of_\w{1,20}>|<turn\|>|</?(?:b|strong)>"
)


def visible(text: str) -> str:
    """The reply without its thinking, whether that was closed or cut off."""
    start, end = after_thinking(text)
    return text[start:end].strip()


def spoken(text: str) -> str:
    """The reply with spaces in place of its thinking and of special tokens, so that whatever is
    found in it stands at the same place in the reply."""
    start, end = after_thinking(text)
    return " " * start + TOKENS.sub(lambda token: " " * len(token[0]), text[start:end])


def after_thinking(text: str) -> tuple[int, int]:
    if not any(sign in text for sign in SIGNS):
        return 0, len(text)
    start = max((mark.end() for mark in CLOSES.finditer(text)), default=0)
    unclosed = OPENS.search(text, start)
    return start, unclosed.start() if unclosed else len(text)
