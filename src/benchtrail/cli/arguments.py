"""Every command's arguments and help, grouped by job. docs/commands.md is generated from them."""

import argparse
from collections.abc import Mapping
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
In a workspace, `snakemake --cores 8` or `dvc repro` runs the whole workflow."""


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
            help="count a regression only if its uncorrected p-value is below P",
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
        self.by_job: dict[str, dict[str, _Parser]] = {}
        self._parsers = top.add_subparsers(
            dest="command", required=True, metavar="COMMAND", prog=top.prog, help=argparse.SUPPRESS
        )
        for job, add in {
            "Evaluate": _evaluating,
            "Read the results": _reading,
            "Write the paper": _writing,
            "Audit": _auditing,
            "Keep a workspace": _keeping,
        }.items():
            self.listing.append(f"\n{job}:")
            self._of_job = self.by_job[job] = {}
            add(self)

    def add(self, name: str, does: str, more: str = "") -> _Parser:
        self.listing.append(f"  {name:13}{does}")
        description = f"{does[0].upper()}{does[1:]}. {more}"
        self._of_job[name] = self._parsers.add_parser(name, description=description)
        return self._of_job[name]


def by_job() -> Mapping[str, Mapping[str, argparse.ArgumentParser]]:
    return _Commands(_Parser()).by_job


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="benchtrail",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description=DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"benchtrail {__version__}")
    commands = _Commands(top)
    manual = f"\nThe manual: {layout.manual()}".replace("%", "%%")
    top.epilog = "\n".join([*commands.listing, manual]).strip()
    return top


def _evaluating(commands: _Commands) -> None:
    run = commands.add(
        "run",
        "evaluate a model in one line, and print the leaderboard",
        "It keeps a workspace of its own, and sends requests only for the model and the benchmarks "
        "that it is given. An earlier model stays on the leaderboard as long as it has answered "
        "every sample, unless this one has the same name. It refuses a folder that it did not "
        "make, and a config that you have edited. Exit status: 1 if the run fails.",
    )
    run.add_argument("--model", metavar="NAME", help="as the endpoint knows it")
    run.add_argument("--base-url", metavar="URL", help="such as http://localhost:8000/v1")
    run.add_argument("--provider", help="such as openai, for its address and its key's variable")
    run.add_argument("--api-key-env", metavar="VARIABLE", help="the one that holds the key")
    run.add_argument(
        "--benchmark",
        required=True,
        action="append",
        metavar="TYPE",
        help="one that `benchtrail benchmarks` lists, or `custom` for the table that --source "
        "names; it may be repeated",
    )
    run.add_argument(
        "--task",
        action="append",
        help="this one only; it may be repeated, and a benchmark without any of them runs whole",
    )
    run.add_argument("--source", default="hub", help="hub (default), sample, a folder or a table")
    run.add_argument("--limit", type=_count, metavar="N", help="samples for each task")
    run.add_argument("--dir", default=layout.ONE_LINE, help="its workspace (default: %(default)s)")
    run.add_argument(
        "--name",
        help="on the leaderboard (default: the model's); at your own address a second name is a "
        "new model, which is asked afresh, but at a hosted provider the two share replies",
    )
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
        "It reports a wrong address, key, model name or parameter, an answer or verdict that "
        "cannot be read, and dropped images. The run then uses those replies. To find one that "
        "needs a judge, it may ask five more questions. A model with `batch` is asked directly, at "
        "the full price, and of a sweep with `serve`, only one server is started. "
        "Exit status: 0 if all answered, 1 if any did not.",
    ).with_json()
    check.add_argument(
        "--timeout",
        type=_count,
        default=60,
        metavar="SECONDS",
        help="for a reply, which may be billed even if it is given up (default: 60)",
    )

    commands.add(
        "plan",
        "count the requests that a run would send, and their likely cost",
        "It sends none, and leaves results/ as it is. It estimates from a cell's earlier replies. "
        "Without any, it assumes 4 characters or 750 pixels a token and replies of 500 tokens, "
        "which is far too low for a reasoning model. It also warns of a model that is known to "
        "refuse `temperature` or `top_p`, or that has a retirement date.",
    ).with_json()

    status = commands.add(
        "status",
        "show progress, running scores, cost and time left",
        "It works during a run and after it, and changes nothing. A score marked `partial` covers "
        "the replies so far, which favours quick ones. It leaves out those that await a judge, and "
        "scores the others without any extractor or embedder that they await.",
    ).with_json()
    status.add_argument(
        "--latest", type=_count, default=5, metavar="N", help="replies to show (default: 5)"
    )


def _reading(commands: _Commands) -> None:
    trace = commands.add(
        "trace",
        "show the chain from a number down to its inputs",
        "The prompt behind an imported reply is unknown, so its chain has none.",
    )
    trace.with_cell().with_revision().with_json()
    trace.add_argument(
        "--sample", metavar="ID", help="show this sample's messages, reply, reference and verdicts"
    )
    trace.add_argument("--metric", help="this metric only, with the samples that it counts")

    compare = commands.add(
        "compare",
        "test the paired difference of two models",
        "For each task and slice that both ran, it prints the first minus the second, with its "
        "interval, its p-value and the leaderboard's verdict. It warns if protocols differ.",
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
        "under predictions/. It uploads nothing.",
    )
    export.with_cell(nargs="?").with_revision()
    export.add_argument(
        "--format",
        choices=("eee", "hub"),
        help="write results for Every Eval Ever, or for a model's repository, in the folder PATH "
        "(default: exports/)",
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
        help="write a row for each sample to this .parquet or .csv, even under `report.publish`",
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
    table = commands.add(
        "table",
        "write the leaderboard as LaTeX, Markdown or CSV",
        "It has a column for each benchmark's ranking score, or for each task where there is no "
        "average. Bold leads its column, and ties are marked. A comment names the commit and "
        "each cell's receipt, data and protocol, so commit first. A local path keeps only its last "
        "part. A label outside the Latin scripts needs XeLaTeX or LuaLaTeX.",
    )
    table.add_argument(
        "--format", choices=("latex", "markdown", "csv"), help="(default: by FILE, or else latex)"
    )
    table.add_argument("-o", "--output", type=_path, metavar="FILE", help="(default: print it)")
    table.add_argument("--no-intervals", action="store_true", help="give the scores alone")
    table.add_argument(
        "--baseline",
        metavar="MODEL",
        help="add each difference from it, with its paired test; it need not be among the rows",
    )
    table.add_argument(
        "--rows", metavar="AXIS", help="an ablation's grid: an axis of a `matrix`, or `model`"
    )
    table.add_argument("--columns", metavar="AXIS", help="the grid's other axis")

    plot = commands.add(
        "plot",
        "draw the leaderboard, or the curves of a sweep",
        "Its panels are the columns of `table`. It needs the `plot` extra.",
    )
    plot.add_argument(
        "-o", "--output", required=True, type=_path, metavar="FILE", help="a .pdf, .svg or .png"
    )
    plot.add_argument(
        "--x",
        metavar="AXIS",
        help="draw a curve along this axis of a `matrix` for each combination of the other axes, "
        "and a level line for each model outside the sweep",
    )

    for command in (table, plot):
        for option, does in {
            "--benchmark": "this one only",
            "--model": "rows, in order: an id, a sweep, a reported model or a pattern like 'a-*'",
            "--metric": "in place of the headline",
        }.items():
            command.add_argument(
                option, action="append", default=[], help=f"{does}; it may be repeated"
            )
        command.add_argument(
            "--slice",
            metavar="NAME",
            help="a score for each of its labels, on the benchmarks that have it",
        )
        command.add_argument(
            "--no-reported",
            action="store_true",
            help="leave out reported numbers, which curves and grids never have",
        )
        command.with_revision()


def _auditing(commands: _Commands) -> None:
    diff = commands.add(
        "diff",
        "show which numbers moved, on which samples, and why",
        "It reads both versions through Git and DVC, and leaves the work tree alone.",
    )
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
        "log",
        "follow each number through the committed versions",
        "It needs Git alone, and counts a merge as one version. The paired test is left out where "
        "the samples differ, and for versions made by 0.1.0.",
    ).with_json()
    for name in ("benchmark", "model"):
        log.add_argument(name, metavar=name.upper(), nargs="?", help="this one only")
    log.add_argument("--metric", help="in place of the headline and judged scores")

    bundle = commands.add(
        "bundle",
        "write one file that proves the leaderboard to a stranger",
        "It audits the contents first. The same results and tries give the same bytes.",
    )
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
        "yours is lost. Where stored results depend on a default that has changed, it writes the "
        "old value into the config. The prompts and the results stay as they are.",
    )

    commands.add(
        "handover",
        "record an unfinished run, so that a colleague can go on with it",
        "It is `dvc commit -f`, but works before any run has finished. It refuses while a batch is "
        "on its way, since the colleague would buy that again.",
    )

    clean = commands.add(
        "clean",
        "remove the files of models and benchmarks that left the config",
        "Their replies stay in the journal and in history, so putting them back is free. A copy of "
        "data that was never committed and pushed is lost. Converted images are left.",
    )
    clean.add_argument("-n", "--dry-run", action="store_true", help="only list them")

    serve = commands.add(
        "serve-local",
        "serve a small model on this machine",
        "The default config uses it as its `serve` command. It runs `transformers serve` in "
        "float32 with SmolVLM's image splitting off, which would make a CPU some thirty times "
        "slower. It needs the `local` extra.",
    )
    serve.add_argument("model", metavar="MODEL", help="its id on the Hub, or a folder")
    serve.add_argument("--revision", default="main", help="its commit or branch (default: main)")
    serve.add_argument("--port", type=int, default=8000, help="on 127.0.0.1 (default: 8000)")


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError("give a number above 0 and up to 1, such as 0.05")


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
