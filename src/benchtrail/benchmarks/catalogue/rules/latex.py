"""The value of a plain formula in LaTeX. It is parsed, and never run as code."""

import math
import re
from collections import deque

TOKEN = re.compile(r"\d+\.?\d*|\.\d+|\\(?:[dt]?frac|sqrt|pi|cdot|times|div)|\S")
LONGEST = 200
DIVIDES = ("/", ":", "\\div")
CLOSERS = {"(": ")", "{": "}", "[": "]"}


def value(formula: str) -> float | None:
    """None for anything but numbers, π, the four operations, powers, roots and fractions.
    Like the authors' parser, it stops at a stray closing brace."""
    tokens = deque(
        TOKEN.findall(re.sub(r"\$|\\left|\\right|\\displaystyle|\\[,; ]", "", formula[:LONGEST]))
    )
    try:
        result = _sum(tokens)
    except (ArithmeticError, IndexError, ValueError):
        return None
    is_whole = tokens[0] == "}" if tokens else len(formula) <= LONGEST
    return result if is_whole and math.isfinite(result) else None


def _sum(tokens: deque[str]) -> float:
    total = _product(tokens)
    while tokens and tokens[0] in "+-":
        total += _product(tokens)  # which takes the sign
    return total


def _product(tokens: deque[str]) -> float:
    total = _power(tokens)
    while tokens and tokens[0] not in "+-)}]":
        operator = tokens[0]
        if operator in (*DIVIDES, "*", "\\cdot", "\\times"):
            tokens.popleft()
        total = total / _power(tokens) if operator in DIVIDES else total * _power(tokens)
    return total


def _power(tokens: deque[str]) -> float:
    if tokens[0] in "+-":
        return -_power(tokens) if tokens.popleft() == "-" else _power(tokens)
    base = _atom(tokens)
    if tokens and tokens[0] == "^":
        tokens.popleft()
        return math.pow(base, _atom(tokens))
    return base


def _atom(tokens: deque[str]) -> float:
    token = tokens.popleft()
    if token in CLOSERS:
        inner = _sum(tokens)
        if tokens.popleft() != CLOSERS[token]:
            raise ValueError(token)
        return inner
    if token.endswith("frac"):
        return _argument(tokens) / _argument(tokens)
    if token == "\\sqrt":
        degree = _atom(tokens) if tokens[0] == "[" else 2
        return math.pow(_argument(tokens), 1 / degree)
    return math.pi if token == "\\pi" else float(token)


def _argument(tokens: deque[str]) -> float:
    """Without braces it is one digit, as in `\\frac12`."""
    if tokens[0].isdigit() and len(tokens[0]) > 1:
        digits = tokens.popleft()
        tokens.extendleft([digits[1:], digits[0]])
    return _atom(tokens)
