"""The tree shows the architecture."""

import re

from benchtrail.provenance.code import PACKAGE

IMPORT = re.compile(r"^ *from benchtrail\.?(\w*)[\w.]* import (\w+)", re.MULTILINE)
LAYERS = [
    *("core", "config", "data", "inference", "benchmarks", "project", "provenance", "results"),
    *("views", "steps", "workflow", "audit", "cli"),
]


def sources(*patterns):
    found = (path for pattern in patterns for path in PACKAGE.rglob(pattern))
    return {path: path.read_text() for path in found if "vendor" not in path.parts}


def test_nothing_imports_from_a_layer_above():
    upward = []
    for path, text in sources("*.py").items():
        if path != PACKAGE / "__init__.py":
            own = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
            used = {package or name for package, name in IMPORT.findall(text)}
            upward += [(path, layer) for layer in used.intersection(LAYERS[own + 1 :])]
    assert upward == []


def test_no_view_names_a_derived_metric():
    named = r"corrected_|no_image|image_gain|circular_|consistency|calibrated|kappa|majority|pass@"
    views = {path: text for path, text in sources("*.py", "*.js").items() if "views" in path.parts}
    assert len(views) > 20
    assert [path.name for path, text in views.items() if re.search(named, text)] == []
