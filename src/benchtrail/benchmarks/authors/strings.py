"""Strings in the authors' Python and YAML files, as our templates. Nothing is run."""

import ast
import re
import string
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from benchtrail.core.errors import BenchtrailError, first_line

Fields = Mapping[str, str]  # our name for each of their expressions


def literal(text: str) -> str:
    """A template that gives this very text."""
    return re.sub(r"\{([^{}]*)\}", r"{{\1}}", text)


class SourceFile:
    def __init__(self, name: str, content: bytes) -> None:
        self._name, self._content = name, content

    def fault(self, problem: str) -> BenchtrailError:
        return BenchtrailError(f"{self._name}: {problem}.")

    def text(self, variable: str, function: str | None = None) -> str:
        return "".join(
            text for text, _ in self._parts(self._value(variable, function), variable, {})
        )

    def texts(self, variable: str, keys: list[str]) -> dict[str, str]:
        """The texts that a dict variable holds under these keys."""
        node = self._value(variable, None)
        pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
        found = {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}
        for key in (key for key in keys if key not in found):
            raise self.fault(f"{variable} is no dict with the key {key}")
        return {key: "".join(t for t, _ in self._parts(found[key], variable, {})) for key in keys}

    def f_string(self, variable: str, function: str | None, fields: Fields) -> str:
        parts = self._parts(self._value(variable, function), function or variable, fields)
        return self._template(parts, function or variable, fields)

    def format_string(self, variable: str, fields: Fields) -> str:
        try:
            parsed = list(string.Formatter().parse(self.text(variable)))
        except ValueError as error:
            raise self.fault(f"{variable} is no format string ({error})") from None
        parts = [(text, name and self._field(name, variable, fields)) for text, name, *_ in parsed]
        return self._template(parts, variable, fields)

    def yaml(self) -> Any:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            return YAML(typ="safe", pure=True).load(self._content)
        except (YAMLError, RecursionError) as error:
            raise self.fault(f"not valid YAML ({first_line(error)})") from None

    @cached_property
    def _tree(self) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self._content)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise self.fault(f"not valid Python ({error})") from None

    def _value(self, variable: str, function: str | None) -> ast.expr:
        """What is assigned to the variable. Several assignments must agree."""
        scopes: list[ast.AST] = [self._tree]
        if function:
            nodes = ast.walk(self._tree)
            scopes = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name == function]
        values = {
            ast.dump(node): node.value
            for scope in scopes
            for node in ast.walk(scope)
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
            if isinstance(target, ast.Name) and target.id == variable
        }
        if len(values) != 1:
            where = f" in {function}" if function else ""
            raise self.fault(f"{variable} has {'several values' if values else 'no value'}{where}")
        return values.popitem()[1]

    def _parts(self, node: ast.expr, what: str, fields: Fields) -> list[tuple[str, str | None]]:
        """Each piece of text, and the field that follows it."""
        match node:
            case ast.Constant(str(text)):
                return [(text, None)]
            case ast.FormattedValue(value, -1, None):
                return [("", self._field(ast.unparse(value), what, fields))]
            case ast.JoinedStr(values):
                return [part for value in values for part in self._parts(value, what, fields)]
            case ast.Call(ast.Attribute(value, "strip"), [], []):
                parts = self._parts(value, what, fields) or [("", None)]
                parts[0] = parts[0][0].lstrip(), parts[0][1]
                parts[-1] = parts[-1][0].rstrip(), parts[-1][1]
                return parts
        raise self.fault(f"{what}, at line {node.lineno}, is not a plain string")

    def _field(self, expression: str, what: str, fields: Fields) -> str:
        if expression not in fields:
            raise self.fault(f"{what} has an unknown field, {{{expression}}}")
        return fields[expression]

    def _template(self, parts: list[tuple[str, str | None]], what: str, fields: Fields) -> str:
        for theirs in (key for key in fields if fields[key] not in {name for _, name in parts}):
            raise self.fault(f"{what} lacks the field {{{theirs}}}")
        template, pending = "", ""
        for text, name in parts:
            pending += text
            if name:
                template = f"{template}{literal(pending)}{{{name}}}"
                pending = ""
        return template + literal(pending)
