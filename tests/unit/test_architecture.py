"""Imports run one way."""

import re

from benchtrail.provenance.code import PACKAGE

IMPORT = re.compile(r"^ *from benchtrail([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
LAYERS = [
    *(
        "errors",
        "layout",
        "files",
        "git",
        "dvc_internals",
        "workspace",
        "records",
        "hashing",
    ),
    *(
        "text",
        "text_files",
        "templates",
        "stats",
        "run",
        "progress",
        "interrupts",
        "config",
        "images",
        "data",
        "inference",
    ),
    *(
        "sending",
        "benchmarks",
        "harnesses",
        "bundle",
        "project",
        "provenance",
        "history",
        "results",
        "views",
        "steps",
    ),
    *("workflow", "audit", "api", "cli"),
]


def test_nothing_imports_from_a_layer_above():
    upward = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for package, names in IMPORT.findall(path.read_text()):
            used = package.split(".")[1:2] or re.findall(r"\w+", names)
            upward += [(path.name, name) for name in used if name in LAYERS[own + 1 :]]
    assert upward == []
