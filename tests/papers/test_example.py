"""examples/ablation/, by the commands of its README."""

import csv
import re
import shlex
import shutil

import pytest

from support import ROOT
from support.latex import compiled, needs_latex

EXAMPLE = ROOT / "examples" / "ablation"
# The most dots that a model can count, directly and row by row.
REACH = {"small-vlm": (4, 6), "large-vlm": (10, 15)}


@needs_latex
@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="OpenSSH is not installed")
def test_it_goes_from_a_config_to_tables_a_figure_and_a_signed_bundle(ws, endpoint):
    with (EXAMPLE / "dots/questions.csv").open() as file:
        rows = list(csv.DictReader(file))

    def answer(seen):
        dots = round(seen.picture().convert("L").histogram()[0] / 349)
        return f"Answer: {min(dots, REACH[seen.body['model']]['row by row' in seen.text])}"

    endpoint.answer = answer
    shutil.copytree(EXAMPLE, ws.root, dirs_exist_ok=True)
    ws.edit("config/config.yaml", "http://localhost:8000/v1", endpoint.url)
    commands = re.search(r"(?s)```sh\n(.*?)\n```", (EXAMPLE / "README.md").read_text())[1]
    for tool, *arguments in map(shlex.split, commands.split("\n")):
        said = ws.benchtrail(*arguments) if tool == "benchtrail" else ws.call(tool, *arguments)
    assert "Every number follows" in said and len(endpoint.seen) == 4 * len(rows)

    grid, main = ((ws / name).read_text() for name in ("ablation.tex", "main.tex"))
    for name, reaches in REACH.items():
        line = re.search(rf"(?m)^{name.removesuffix('-vlm').title()} &.*", grid)[0]
        right = (sum(int(row["answer"]) <= most for row in rows) for most in reaches)
        assert re.findall(r"\d+\.\d", line) == [f"{100 * n / len(rows):.1f}" for n in right]
    assert "& direct & cot" in grid and "from commit" in grid and "protocols differ" not in grid
    assert r"\textit{91.7}" in main and "An invented report (with a zoom tool)" in main
    assert "Overfull" not in compiled(ws, "booktabs", "ablation", "main")
    assert (ws / "styles.pdf").read_bytes().startswith(b"%PDF")

    ws.write("signers", f"us {(ws / '../paper-key.pub').read_text()}")
    assert "us" in ws.benchtrail("audit", "paper.zip", "--signers", "signers").split("\n")[0]
    of_bundle = ws.benchtrail("table", "--slice", "crowd", "--bundle", "paper.zip")
    assert of_bundle.partition(r"\sbox0")[2] == main.partition(r"\sbox0")[2]
