"""Compiles tables as a paper would."""

import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(ws, packages, *tables):
    """Gives the log."""
    body = "".join(rf"\input{{{name}}}" for name in tables)
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    ws.write("paper.tex", rf"{start}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=ws.root, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    return done.stdout
