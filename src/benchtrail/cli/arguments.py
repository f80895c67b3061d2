"""Every command's arguments and help."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from benchtrail import __version__

ERROR = 3  # 1 and 2 are what `audit` and `diff` found
REVISION = "a Git commit, tag or branch, or a DVC experiment"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(ERROR, f"{self.format_usage()}{self.prog}: {message}\n")


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError("give a number from 0 to 1, such as 0.05")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="benchtrail",
        description="Evaluate vision-language models so that every number traces back to its "
        "inputs. `snakemake --cores 8` runs the evaluation, and `dvc repro` also records it for "
        "publishing; these commands work around them.",
    )
    top.add_argument("--version", action="version", version=f"benchtrail {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, does: str, more: str = "", cell: bool = False
    ) -> argparse.ArgumentParser:
        description = f"{does[0].upper()}{does[1:]}. {more}"
        made = commands.add_parser(name, help=does, description=description)
        if cell:
            made.add_argument("benchmark", metavar="BENCHMARK", help="its id in the config")
            made.add_argument("model", metavar="MODEL", help="its id in the config")
            made.add_argument("--task", help="this task only")
        return made

    init = command("init", "make a workspace, with Git and DVC set up", "It overwrites nothing.")
    init.add_argument("folder", metavar="DIR", type=Path, help="new or existing")

    command(
        "upgrade",
        "refresh the workflow files that `init` copied",
        "It keeps a file that you have edited, and shows how it differs from the new one. The "
        "config, the prompts and the results stay as they are.",
    )

    listing = command("benchmarks", "list the benchmark types, with their sizes and licences")
    listing.add_argument("--json", action="store_true", help="print JSON")

    clean = command(
        "clean",
        "remove the files of models and benchmarks that have left the config",
        "Their replies stay in the journal and in history, so putting them back is free. A copy of "
        "data that was never committed and pushed is lost.",
    )
    clean.add_argument("-n", "--dry-run", action="store_true", help="only list them")

    command(
        "handover",
        "record an unfinished run in dvc.lock, so that a colleague can go on with it",
        "It is `dvc commit -f`, but works before any run has finished.",
    )

    plan = command(
        "plan",
        "count the requests that a run would send, and their likely cost",
        "It brings the data and the prompts under results/ up to date, and sends no request.",
    )

    trace = command("trace", "show the chain from a number down to its inputs", cell=True)
    trace.add_argument(
        "--sample", metavar="ID", help="show this sample's messages, reply and score"
    )

    diff = command("diff", "show which numbers moved, on which samples, and why")
    diff.add_argument("old", metavar="REV", help=REVISION)
    diff.add_argument(
        "new", metavar="REV", nargs="?", help="the newer one (default: the work tree)"
    )
    diff.add_argument("--all", action="store_true", help="list slices too, as --json always does")
    diff.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit 1 if a task's headline or judged score got worse",
    )
    diff.add_argument(
        "--alpha",
        type=_probability,
        metavar="P",
        help="with that: count that only if its p-value is below P",
    )
    forms = diff.add_mutually_exclusive_group()
    forms.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request")
    forms.add_argument(
        "--html",
        metavar="FILE",
        nargs="?",
        const="-",
        type=lambda name: name if name == "-" else Path(name).absolute(),
        help="write one self-contained page (default: print it)",
    )

    compare = command(
        "compare",
        "test the paired difference of two models",
        "It covers every benchmark that both ran.",
    )
    compare.add_argument("first", metavar="MODEL", help="its id in the config")
    compare.add_argument("second", metavar="MODEL", help="the model to subtract")
    compare.add_argument("--benchmark", help="this benchmark only")
    compare.add_argument("--metric", help="in place of the headline and judged scores")

    audit = command(
        "audit",
        "check every hash and recompute every number, offline",
        "It changes nothing. Exit status: 0 if all holds, 1 on a finding, 2 if files are missing "
        "or another version of a scorer is needed.",
    )

    export = command(
        "export",
        "write replies as predictions files",
        "One task is printed; several go to a file each, under predictions/.",
        cell=True,
    )
    export.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        type=lambda name: Path(name).absolute(),
        help="a .jsonl file for one task, or else a folder",
    )

    serve = command(
        "serve-local",
        "serve a small model on this machine",
        "The default config uses it as its `serve` command. It needs the `local` extra.",
    )
    serve.add_argument("model", metavar="MODEL", help="its id on the Hub, or a folder")
    serve.add_argument("--revision", default="main", help="its commit or branch (default: main)")
    serve.add_argument("--port", type=int, default=8000, help="on 127.0.0.1 (default: 8000)")

    for reader in (trace, compare, export):
        reader.add_argument("--rev", help=f"read the results of {REVISION}")
    for printer in (plan, trace, forms, compare, audit):
        printer.add_argument("--json", action="store_true", help="print JSON")
    return top
