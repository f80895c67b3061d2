"""Every command's arguments and help, grouped by job."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from benchtrail import __version__
from benchtrail.core import layout

ERROR = 3  # 1 and 2 are what a command found
REVISION = "a Git commit, tag or branch, a DVC experiment, or a bundle's file"
DESCRIPTION = """\
Evaluate vision-language models so that every number traces back to its inputs.

For a first score:  benchtrail run --model NAME --base-url URL --benchmark TYPE
In a workspace, `snakemake --cores 8` evaluates, and `dvc repro` also records
the results for publishing."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(ERROR, f"{self.format_usage()}{self.prog}: {message}\n")

    def with_json(self) -> "_Parser":
        self.add_argument("--json", action="store_true", help="print JSON")
        return self

    def with_revision(self) -> "_Parser":
        self.add_argument("--rev", "--bundle", dest="rev", help=f"read the results of {REVISION}")
        return self

    def with_gate(self, does: str) -> "_Parser":
        self.add_argument("--fail-on-regression", action="store_true", help=does)
        self.add_argument(
            "--alpha",
            type=_probability,
            metavar="P",
            help="with that: count that only if its p-value is below P",
        )
        return self

    def with_cell(self, nargs: str | None = None) -> "_Parser":
        for name in ("benchmark", "model"):
            self.add_argument(name, metavar=name.upper(), nargs=nargs, help="its id in the config")
        self.add_argument("--task", help="this task only")
        return self


class _Commands:
    """argparse cannot group commands, so this writes their list itself."""

    def __init__(self, top: _Parser) -> None:
        self.listing: list[str] = []
        self._parsers = top.add_subparsers(
            dest="command", required=True, metavar="COMMAND", prog=top.prog, help=argparse.SUPPRESS
        )

    def add(self, name: str, does: str, more: str = "") -> _Parser:
        self.listing.append(f"  {name:13}{does}")
        return self._parsers.add_parser(name, description=f"{does[0].upper()}{does[1:]}. {more}")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="benchtrail",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description=DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"benchtrail {__version__}")
    commands = _Commands(top)
    for job, add in {
        "Evaluate": _evaluating,
        "Read the results": _reading,
        "Write the paper": _writing,
        "Audit": _auditing,
        "Keep a workspace": _keeping,
    }.items():
        commands.listing.append(f"\n{job}:")
        add(commands)
    manual = f"\nThe manual: {layout.manual()}".replace("%", "%%")
    top.epilog = "\n".join([*commands.listing, manual]).strip()
    return top


def _evaluating(commands: _Commands) -> None:
    run = commands.add(
        "run",
        "evaluate a model in one line, and print the leaderboard",
        "It keeps a workspace of its own, in which a further model joins the earlier ones. It buys "
        "replies only for the model and the benchmarks that it is given.",
    )
    run.add_argument("--model", required=True, metavar="NAME", help="as the endpoint knows it")
    run.add_argument("--base-url", metavar="URL", help="such as http://localhost:8000/v1")
    run.add_argument("--provider", help="such as openai, for its address and its key's variable")
    run.add_argument("--api-key-env", metavar="VARIABLE", help="the one that holds the key")
    run.add_argument(
        "--benchmark",
        required=True,
        action="append",
        metavar="TYPE",
        help="one that `benchtrail benchmarks` lists; it may be repeated",
    )
    run.add_argument("--task", action="append", help="this one only; it may be repeated")
    run.add_argument("--source", default="hub", help="hub (default), sample, a folder or a table")
    run.add_argument("--limit", type=_count, metavar="N", help="samples for each task")
    run.add_argument("--dir", default=layout.ONE_LINE, help="its workspace (default: %(default)s)")
    run.add_argument("--name", help="on the leaderboard (default: the model's)")
    run.add_argument("--revision", help="any text that tells checkpoints at one address apart")
    run.add_argument(
        "--param",
        action="append",
        default=[],
        type=_parameter,
        metavar="NAME=VALUE",
        help="such as max_tokens=4096; it may be repeated",
    )
    run.add_argument(
        "--set",
        action="append",
        default=[],
        type=_parameter,
        metavar="KEY=VALUE",
        help="any other key of the model or the benchmarks, such as wording=ours, judge=NAME, "
        "controls=[no_image] or columns.answer=label",
    )
    run.add_argument(
        "--concurrency", type=_count, metavar="N", help="requests at once (default: 8)"
    )

    commands.add(
        "benchmarks", "list the benchmark types, with their sizes and licences"
    ).with_json()

    check = commands.add(
        "check",
        "try each model and judge with one real request",
        "The run then uses those replies. Exit status: 0 if all answered, 1 if any did not.",
    ).with_json()
    check.add_argument(
        "--timeout", type=_count, default=60, metavar="SECONDS", help="for a reply (default: 60)"
    )

    commands.add(
        "plan",
        "count the requests that a run would send, and their likely cost",
        "It brings the data and the prompts under results/ up to date, and sends no request.",
    ).with_json()

    status = commands.add(
        "status",
        "show progress, running scores, cost and time left",
        "It works during a run and after it, and changes nothing.",
    ).with_json()
    status.add_argument(
        "--latest", type=_count, default=5, metavar="N", help="replies to show (default: 5)"
    )


def _reading(commands: _Commands) -> None:
    trace = commands.add("trace", "show the chain from a number down to its inputs")
    trace.with_cell().with_revision().with_json()
    trace.add_argument(
        "--sample", metavar="ID", help="show this sample's messages, reply and score"
    )
    trace.add_argument("--metric", help="this metric only, with the samples that it counts")

    compare = commands.add(
        "compare",
        "test the paired difference of two models",
        "It covers every benchmark that both ran.",
    )
    compare.add_argument("first", metavar="MODEL", help="its id in the config")
    compare.add_argument("second", metavar="MODEL", help="the model to subtract")
    compare.add_argument("--benchmark", help="this benchmark only")
    compare.add_argument("--metric", help="in place of the headline and judged scores")
    compare.with_gate("exit 1 if the first is worse in a task's headline or judged score")
    compare.with_revision().with_json()

    export = commands.add(
        "export",
        "write replies, samples, draft errata or results for other sites",
        "Replies are written as predictions files. One task is printed; several go to a file each, "
        "under predictions/.",
    )
    export.with_cell(nargs="?").with_revision()
    export.add_argument(
        "--format",
        choices=("eee", "hub"),
        help="write results for Every Eval Ever, or for a model's repository, in the folder PATH",
    )
    export.add_argument("--organization", default="unknown", help="with eee: who evaluated")
    export.add_argument("--developer", help="with eee: who made a model whose name does not say")
    targets = export.add_mutually_exclusive_group()
    targets.add_argument(
        "-o", "--output", metavar="PATH", type=_path, help="a .jsonl file for one task, or a folder"
    )
    targets.add_argument(
        "--samples",
        type=_path,
        metavar="FILE",
        help="write a row for each sample to this .parquet or .csv file",
    )
    targets.add_argument(
        "--errata",
        type=_path,
        metavar="FILE",
        help="draft a BENCHMARK's errata in this .csv file, from its likely label errors",
    )

    label = commands.add(
        "label",
        "draw replies at random, for a person to grade beside the judge",
        "The sheet hides the judge's verdicts, and leaves out replies that `labels` has graded.",
    ).with_cell()
    label.add_argument("-n", type=_count, default=100, help="how many replies (default: 100)")
    label.add_argument("-o", "--output", required=True, type=_path, metavar="FILE", help="a .csv")


def _writing(commands: _Commands) -> None:
    table = commands.add("table", "write the leaderboard as LaTeX, Markdown or CSV")
    table.add_argument(
        "--format", choices=("latex", "markdown", "csv"), help="(default: by FILE, or else latex)"
    )
    table.add_argument("-o", "--output", type=_path, metavar="FILE", help="(default: print it)")
    table.add_argument("--no-intervals", action="store_true", help="give the scores alone")
    table.add_argument(
        "--baseline", metavar="MODEL", help="add each difference from it, with its paired test"
    )
    table.add_argument(
        "--rows", metavar="AXIS", help="an ablation's grid: an axis of a `matrix`, or `model`"
    )
    table.add_argument("--columns", metavar="AXIS", help="the grid's other axis")

    plot = commands.add(
        "plot", "draw the leaderboard, or the curves of a sweep", "It needs the `plot` extra."
    )
    plot.add_argument(
        "-o", "--output", required=True, type=_path, metavar="FILE", help="a .pdf, .svg or .png"
    )
    plot.add_argument("--x", metavar="AXIS", help="draw curves along this axis of a `matrix`")

    for command in (table, plot):
        for option, does in {
            "--benchmark": "this one only",
            "--model": "an id, a sweep's name, a reported model or a pattern such as 'ckpt-*'",
            "--metric": "in place of the headline",
        }.items():
            command.add_argument(
                option, action="append", default=[], help=f"{does}; it may be repeated"
            )
        command.add_argument("--slice", metavar="NAME", help="a score for each of its labels")
        command.add_argument("--no-reported", action="store_true", help="only what was run here")
        command.with_revision()


def _auditing(commands: _Commands) -> None:
    diff = commands.add("diff", "show which numbers moved, on which samples, and why")
    diff.add_argument("old", metavar="REV", help=REVISION)
    diff.add_argument(
        "new", metavar="REV", nargs="?", help="the newer one (default: the work tree)"
    )
    diff.add_argument("--all", action="store_true", help="list slices too, as --json always does")
    diff.with_gate("exit 1 if a task's headline or judged score got worse")
    forms = diff.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="print JSON")
    forms.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request")
    forms.add_argument(
        "--html",
        metavar="FILE",
        nargs="?",
        const="-",
        type=lambda name: name if name == "-" else _path(name),
        help="write one self-contained page (default: print it)",
    )

    log = commands.add(
        "log", "follow each number through the committed versions", "It needs Git alone."
    ).with_json()
    for name in ("benchmark", "model"):
        log.add_argument(name, metavar=name.upper(), nargs="?", help="this one only")
    log.add_argument("--metric", help="in place of the headline and judged scores")

    bundle = commands.add("bundle", "write one file that proves the leaderboard to a stranger")
    bundle.add_argument("-o", "--output", required=True, type=_path, metavar="FILE", help="a .zip")
    bundle.add_argument("--sign", type=_path, metavar="KEY", help="an SSH private key")
    bundle.add_argument(
        "--withhold",
        action="store_true",
        help="leave out questions, references, replies and images",
    )

    audit = commands.add(
        "audit",
        "check every hash and recompute every number, offline",
        "It changes nothing. Exit status: 0 if all holds, 1 on a finding, 2 if files are missing "
        "or another version of a scorer is needed.",
    ).with_json()
    audit.add_argument(
        "bundle", metavar="FILE", nargs="?", type=Path, help="a bundle (default: here)"
    )
    audit.add_argument(
        "--signers", type=_path, metavar="ALLOWED", help="names and public keys that may sign it"
    )


def _keeping(commands: _Commands) -> None:
    init = commands.add(
        "init", "make a workspace, with Git and DVC set up", "It overwrites nothing of yours."
    )
    init.add_argument("folder", metavar="DIR", type=Path, help="new or existing")

    commands.add(
        "upgrade",
        "convert a workspace that an earlier release made",
        "Its copy of the rules gives way to a Snakefile that includes benchtrail's. No edit of "
        "yours is lost. The config, the prompts and the results stay as they are.",
    )

    commands.add(
        "handover",
        "record an unfinished run, so that a colleague can go on with it",
        "It is `dvc commit -f`, but works before any run has finished.",
    )

    clean = commands.add(
        "clean",
        "remove the files of models and benchmarks that left the config",
        "Their replies stay in the journal and in history, so putting them back is free. A copy of "
        "data that was never committed and pushed is lost.",
    )
    clean.add_argument("-n", "--dry-run", action="store_true", help="only list them")

    serve = commands.add(
        "serve-local",
        "serve a small model on this machine",
        "The default config uses it as its `serve` command. It needs the `local` extra.",
    )
    serve.add_argument("model", metavar="MODEL", help="its id on the Hub, or a folder")
    serve.add_argument("--revision", default="main", help="its commit or branch (default: main)")
    serve.add_argument("--port", type=int, default=8000, help="on 127.0.0.1 (default: 8000)")


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError("give a number from 0 to 1, such as 0.05")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, such as 20")
    return int(text)


def _parameter(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("write NAME=VALUE, such as max_tokens=4096")
    return name, value


def _path(name: str) -> Path:
    return Path(name).expanduser().absolute()
