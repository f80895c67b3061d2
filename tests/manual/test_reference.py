"""The manual's reference says what the code does."""

import re
import runpy

from support import ROOT

# benchtrail sets these for its own jobs.
INTERNAL = {f"BENCHTRAIL_{name}" for name in ("HIDE", "LAUNCHER", "PYTHON", "RUN", "SCRIPTS")}


def test_the_generated_pages_are_current():
    generator = runpy.run_path(str(ROOT / ".ci/reference.py"))
    behind = [path.name for path, text in generator["pages"]().items() if path.read_text() != text]
    assert not behind, f"Run `{generator['COMMAND']}`, and commit what it changes."


def test_every_variable_is_listed():
    def variables(*paths):
        return {name for path in paths for name in re.findall(r"BENCHTRAIL_\w+", path.read_text())}

    used = variables(*(ROOT / "src").rglob("*.py"))
    assert used - INTERNAL == variables(ROOT / "docs/commands.md")
