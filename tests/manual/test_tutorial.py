"""docs/tutorial.md, run as it is written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from support.workspace import Workspace

PAGE = Path(__file__).parents[2] / "docs/tutorial.md"
DOCUMENT = r"""\documentclass{article}\usepackage{booktabs}
\begin{document}\input{leaderboard}\end{document}"""


@pytest.mark.slow
def test_from_one_line_to_a_paper(endpoint, tmp_path):
    here, said, asked = Workspace(tmp_path), [], []
    text = PAGE.read_text().replace("http://localhost:8000/v1", endpoint.url)
    text = text.replace("label: My model", 'label: "R&D_base, 100%"')  # which LaTeX must escape
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "yaml":
            here.write("config/config.yaml", block)
            continue
        command = ("bash", "-ec") if language == "sh" else (sys.executable, "-c")
        said.append(here.call(*command, block))
        asked.append(sum(not seen.is_witness for seen in endpoint.take()))
        for folder in re.findall(r"(?m)^cd (.*)", block):
            here = Workspace(here / folder)

    # NMR has two tasks. The sweep's 4 models have 9 samples each, of which `base` has answered 6.
    assert asked == [2 * 4, 2, 0, 4 * 9 - 6, 0, 0, 0]
    assert re.search(r"\n  cot .*\n  my-vlm ", said[0])
    assert len(said[0].splitlines()) < 40
    assert "Every number follows" in said[4] and "short-1000" in said[5]
    assert pl.read_parquet(here / "samples.parquet")["tokens"].unique().sort().to_list() == [
        *(None, 100, 200, 1000)
    ]
    assert (here / "curve.pdf").read_bytes().startswith(b"%PDF")
    table = (here / "leaderboard.tex").read_text()
    assert f"commit {here.call('git', 'rev-parse', 'HEAD').strip()}" in table
    assert here.row(benchmark="mmtr", model="base", metric="score")["receipt"] in table

    if not shutil.which("pdflatex"):
        pytest.skip("all held, but there is no pdflatex to compile the table")
    here.write("paper.tex", DOCUMENT)
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=here.root, check=True, input=b"")
    assert r"R\&D\_base, 100\%" in table
