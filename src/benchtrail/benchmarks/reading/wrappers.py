"""Takes LaTeX and Markdown off an answer."""

import re
import unicodedata
from functools import lru_cache

LONGEST_ANSWER = 4000
MOST_LAYERS = 12
COMMAND = re.compile(r"\\(?:boxed|fbox|text\w{0,2}|math\w{2,3}|mbox|operatorname|bm) ?\{([^{}]*)\}")
FRACTION = re.compile(r"\\[dt]?frac ?(?:\{ ?([^{}]*?) ?\} ?\{ ?([^{}]*?) ?\}|(\d)(\d))")
AROUND = re.compile(
    r"(\*{1,3}|_{1,2}|`{1,3}|\${1,2}|[\"'])(.+)\1|\\[(\[](.+)\\[)\]]|[“‘「](.+)[”’」]|"
    r"\{([^{}]*|\{.*\})\}",
    re.DOTALL,
)
SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"(?<=\d)(\{,\}|\\,)(?=\d{3})", ","),
        (r"\\(left|right)(?![a-zA-Z])|\\!|\\displaystyle", ""),
        (r"\\[ ,;:]|\\q?quad|~(?!\d)", " "),
        (r"\\([_%$&#])", r"\1"),
        (r"\^\{?\\circ\}?", "°"),
    )
]
SYMBOLS = {"\\sqrt": "√", "\\pi": "π", "\\times": "*", "\\cdot": "*", "×": "*", "·": "*"}
# Before NFKC, which would make 32 of 3² and 31/2 of 3½.
PLAIN_SIGNS = str.maketrans(
    {"²": "^2", "³": "^3", "−": "-", "–": "-", "’": "'", "‘": "'", "“": '"', "”": '"'}
    | {"½": " 1/2", "¼": " 1/4", "¾": " 3/4", "⅓": " 1/3", "⅔": " 2/3"}
)


def unwrap(text: str) -> str:
    """The text without what is around it, and without a closing full stop."""
    text = text[-LONGEST_ANSWER:]
    for _ in range(MOST_LAYERS):
        before = text
        text = FRACTION.sub(_as_quotient, COMMAND.sub(r"\1", text))
        for pattern, plain in SPELLINGS:
            text = pattern.sub(plain, text)
        text = re.sub(r"(?<![.\d])!$|(?<!\.)[.。]$", "", text.strip())
        if around := AROUND.fullmatch(text):
            inner = next(group for group in around.groups()[1:] if group is not None)
            text = text if around[1] and around[1] in inner else inner
        if text == before:
            break
    return text


def _as_quotient(fraction: re.Match[str]) -> str:
    parts = (part for part in fraction.groups() if part is not None)
    after_digit = fraction.string[fraction.start() - 1 : fraction.start()].isdigit()
    return " " * after_digit + "/".join(f"({p})" if re.search(r".[-+]", p) else p for p in parts)


def plain_signs(text: str) -> str:
    return unicodedata.normalize("NFKC", text.translate(PLAIN_SIGNS))


@lru_cache(maxsize=4096)
def normalised(text: str) -> str:
    return re.sub(r" ?([,;:/°]) ?", r"\1", folded(unwrap(text)))


def folded(text: str) -> str:
    """The same whatever the case, the spacing and the width of the characters."""
    return " ".join(plain_signs(text).casefold().split())


@lru_cache(maxsize=4096)
def formula(text: str) -> str:
    """The same for the ways of typing one formula, such as `2 \\sqrt{3}` and `2√3`."""
    text = text[-LONGEST_ANSWER:]
    for command, sign in SYMBOLS.items():
        text = text.replace(command, sign)
    text = normalised(re.sub(r"√ ?\{ ?(\w+) ?\}", r"√\1", text))
    return re.sub(r"\\[()\[\]]|[\s$]|[{(](\w+)[})]", r"\1", text)
