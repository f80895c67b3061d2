"""The authors' scoring rules, quirks included, one module for each. None draws at random."""

from importlib import import_module

from benchtrail.benchmarks.catalogue.rules.rule import Rule

RULES = (
    *("blink", "chartqa", "docvqa", "math_vision", "mathvista", "mmmu", "mmmu_pro", "mmstar"),
    "ocrbench",
)


def named(name: str) -> Rule:
    return import_module(f"{__name__}.{name}").RULE
