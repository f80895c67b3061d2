"""A model's own HTTP headers. In a value, `$NAME` stands for a variable of the environment."""

import os
import re
from collections.abc import Mapping
from string import Template

NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
OF_THE_BODY = ("content-length", "content-type", "content-encoding", "transfer-encoding")


def check_headers(headers: dict[str, str]) -> dict[str, str]:
    """No message quotes a value, which may be a secret."""
    for name, value in headers.items():
        if not NAME.fullmatch(name):
            raise ValueError("write each header as `Name: value`, with no space in its name.")
        if name.lower() in OF_THE_BODY:
            raise ValueError(f"benchtrail sets {name} itself. Remove it.")
        if not can_be_sent(value):
            raise ValueError(f"{name} takes one line of ASCII. Type it again.")
        if not Template(value).is_valid():
            raise ValueError(f"in {name}, write $NAME for a variable, and $$ for the sign itself.")
    return headers


def can_be_sent(value: str) -> bool:
    return value.isascii() and value.isprintable()


def variables(headers: Mapping[str, str]) -> dict[str, str]:
    """Those that the headers name. One that is not set is empty."""
    names = (name for value in headers.values() for name in Template(value).get_identifiers())
    return {name: os.environ.get(name, "").strip() for name in names}


def filled(headers: Mapping[str, str]) -> dict[str, str]:
    values = variables(headers)
    return {name: Template(value).substitute(values).strip() for name, value in headers.items()}
