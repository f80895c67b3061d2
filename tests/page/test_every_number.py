"""For every metric in every view, the samples that the view leads to recompute its number."""

import csv
import io
import random
import re
from collections import defaultdict
from functools import cache
from statistics import fmean
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

import benchtrail
from benchtrail.results import stats

from support.browsing import visit
from support.endpoint import completion
from support.grading import rows_of, save
from support.workspace import picture

COLOURS = ["red", "green", "blue", "white"]
DERIVED = {
    *("corrected_accuracy", "no_image_accuracy", "no_image_judge_accuracy", "image_gain"),
    *("circular_accuracy", "consistency", "calibrated_accuracy", "judge_agreement", "judge_kappa"),
    *("imported_accuracy", "majority_accuracy", "pass@1", "pass@3", "pass^3"),
}


def at_random(rng):
    def answer(seen):
        if seen.body["model"] == "judge":
            return f"VERDICT: {rng.choice(['yes', 'no'])}"
        if rng.random() < 0.15:
            return rng.choice(["", completion("Let me think", "length")])
        if "<start_of_" in seen.text:
            return f"<answer>{rng.choice(['True', 'Answer 1 is better', 'Answer 2'])}</answer>"
        if re.search(r"Q\d+\?", seen.text):
            return f"Answer: {rng.choice('AB' if 'A. ' in seen.text else COLOURS[:2])}"
        return f"It is \\boxed{{{rng.randint(2, 5)}}}"

    return answer


@pytest.fixture(params=[1, pytest.param(2, marks=pytest.mark.slow)])
def board(request, ws, endpoint):
    """Every derivation, with repeats, clusters, slices, an average, an error and an overall mean.
    `v1` has other replies."""
    rng = random.Random(request.param)
    endpoint.answer = at_random(rng)
    ws.write("exam/0.png", picture(0))
    rows = [
        {"id": f"q{n}", "question": f"Q{n}?", "answer": rng.choice(COLOURS[:2]), "image": "0.png"}
        | {"half": rng.choice("xy")}
        for n in range(rng.randint(7, 10))
    ]
    ws.write_lines("exam/open.jsonl", rows)
    ws.write_lines("exam/quiz.jsonl", [row | {"options": COLOURS[:3]} for row in rows])
    ws.write("errata.csv", "sample_id,answer,exclude,reason\nq1,C,,It is blue\nq2,,yes,Unclear\n")
    theirs = [
        {"doc_id": n, "input": f"Q{n}?", "target": row["answer"], "filtered_resps": ["red"]}
        | {"exact_match": rng.randint(0, 1)}
        for n, row in enumerate(rows)
    ]
    quiz = {"source": "exam/quiz.jsonl", "scorer": "choice", "slices": "half", "repeats": 3}
    quiz |= {"controls": ["no_image", "rotate"], "errata": "errata.csv"}
    quiz |= {"params": {"temperature": 0}}
    judged = {"judge": "judge"}
    ws.configure(
        benchmarks={
            "quiz": quiz | {"type": "custom", "reducers": ["majority", "pass"]},
            "open": judged | {"type": "custom", "source": "exam/open.jsonl", "scorer": "judge"},
            "zerobench": judged | {"source": "sample", "controls": "no_image"},
            "armbench": {"source": "sample", "limit": 2},
            "nmr": {"source": "sample", "tasks": "burden_counting", "limit": 4},
        },
        models={name: endpoint.model(name, params={"temperature": 1}) for name in "ab"}
        | {"c": {"predictions": {"open/test": str(ws.write_lines("theirs.jsonl", theirs))}}},
        judges={"judge": endpoint.model("judge")},
        report={"overall": ["quiz", "zerobench", "armbench/fine_grained_perception"]},
    ).evaluate()
    ws.commit("v1")
    ws.benchtrail("bundle", "-o", "v1.zip")
    ws.benchtrail("label", "open", "b", "-n", "5", "-o", "labels.csv")
    graded = zip(rows_of(ws / "labels.csv"), ["yes", "no", "yes", "no", "no"], strict=True)
    save(ws / "labels.csv", [row | {"right": right} for row, right in graded])
    ws.config["benchmarks"]["open"]["labels"] = "labels.csv"
    ws.config["models"]["a"]["revision"] = "2"
    ws.configure().evaluate(page=True)
    return ws


def mean_by(values, key, inner):
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return fmean(map(inner, groups.values()))


def recomputed(metric, values):
    """From dicts with a `task`, a `sample_id` and a `value`, and for labels an `outcome`."""
    if metric in ("judge_kappa", "calibrated_accuracy"):
        return from_labels(metric, values)

    def of_task(own):
        return mean_by(
            own, lambda v: v["sample_id"].split("_")[0] if is_sub(v) else v["sample_id"], of_unit
        )

    def of_unit(own):
        return mean_by(
            own, lambda v: v["sample_id"], lambda tries: fmean(v["value"] for v in tries)
        )

    def is_sub(value):
        return value["task"] == "zerobench_subquestions"

    return (1 if metric == "mae" else 100) * mean_by(values, lambda v: v["task"], of_task)


def from_labels(metric, values):
    said = [
        re.match(r"The judge finds the reply (\w+)\. (?:Its label is (\w+))?", v["words"])
        for v in values
    ]
    labelled = [(float(s[2] == "right"), float(s[1] == "right")) for s in said if s[2]]
    people, judge = zip(*labelled, strict=True)
    if metric == "judge_kappa":
        return stats.kappa(people, judge).value
    rest = [float(s[1] == "right") for s in said if not s[2]]
    return 100 * stats.prediction_powered(people, judge, rest).value


@cache
def traced(ws, *arguments):
    return ws.benchtrail("trace", *arguments, "--json")["values"]


def by_trace(ws, benchmark, task, model, metric, *revision):
    values = traced(ws, benchmark, model, "--metric", metric, *revision)
    return [value for value in values if task in (value["task"], "average")]


def overall(values):
    return mean_by(
        values,
        lambda v: v["benchmark"],
        lambda own: recomputed("accuracy", own),
    )


def shown_as(text, value):
    """Whether the value rounds to the text, give or take the last bit."""
    decimals = len(text.partition(".")[2])
    return abs(float(text.replace("−", "-")) - value) <= 0.5001 * 10**-decimals + 5e-5


def test_every_number_in_every_view(board, page):
    truth = of_summary_and_trace(board)
    assert {metric for *_, metric in truth} >= DERIVED | {"mae", "tolerant_accuracy", "score"}
    of_frames(board)
    of_tables(board, truth)
    of_page(board, page, truth)
    of_diff(board)


def of_summary_and_trace(ws):
    truth = {}
    for row in (row for row in ws.summary() if row["slice"] == "all"):
        which = row["benchmark"], row["task"], row["model"], row["metric"]
        values = by_trace(ws, *which)
        truth[which] = overall(values) if which[0] == "overall" else recomputed(which[3], values)
        assert shown_as(row["value"], truth[which]), which
    return truth


def of_frames(ws):
    results = benchtrail.load(ws.root)
    samples = results.samples.to_dicts()
    for row in results.summary.to_dicts():
        if row["benchmark"] == "overall" or row["metric"] in ("judge_kappa", "calibrated_accuracy"):
            continue  # no mean of one column
        column = "score" if row["metric"] == "accuracy" else row["metric"]
        name, _, label = row["slice"].partition("=")
        values = [
            sample | {"value": sample[column]}
            for sample in samples
            if (sample["benchmark"], sample["model"]) == (row["benchmark"], row["model"])
            and row["task"] in (sample["task"], "average")
            and (name == "all" or sample[name] == label)
            and sample[column] is not None
        ]
        assert recomputed(row["metric"], values) == pytest.approx(row["value"], abs=1e-4), row


def of_tables(ws, truth):
    """These lead to their samples by `trace`, so each must show a number that it recomputed."""
    for metric in (None, "majority_accuracy", "image_gain", "judge_kappa", "mae"):
        chosen = ("--metric", metric) if metric else ()
        rows = list(csv.DictReader(io.StringIO(ws.benchtrail("table", "--format", "csv", *chosen))))
        for row in rows:
            assert shown_as(
                row["value"], truth[row["benchmark"], row["task"], row["model"], row["metric"]]
            )
    rows = list(csv.DictReader(io.StringIO(ws.benchtrail("table", "--format", "csv"))))
    own = {(r["benchmark"], r["task"]): float(r["value"]) for r in rows if r["model"] == "a"}
    parts = [
        own["quiz", "test"],
        fmean([own["zerobench", "zerobench"], own["zerobench", "zerobench_subquestions"]]),
        own["armbench", "fine_grained_perception"],
    ]
    assert fmean(parts) == pytest.approx(own["overall", "average"], abs=1e-3)

    ws.benchtrail("plot", "-o", "board.svg")
    texts = {
        r"\| a \|(.*)": ws.benchtrail("table", "--format", "markdown"),
        r"(?m)^a &(.*)": ws.benchtrail("table"),
    }
    for pattern, text in texts.items():
        shown = re.findall(r"(?<![(–\d])\d+\.\d(?![\d–)])", re.search(pattern, text)[1])
        assert len(shown) == len(own) and all(map(shown_as, shown, own.values()))
    drawn = re.findall(r">(\d+\.\d)</text>", (ws / "board.svg").read_text())
    assert all(any(shown_as(text, value) for text in drawn) for value in own.values())

    markdown = (ws / "results/leaderboard.md").read_text()
    console = ws.snakemake()
    for model in "ab":
        values = [value for which, value in truth.items() if which[2] == model]
        lines = re.findall(rf"(?m)^\| {model} \|.*", markdown)
        sliced = [float(row["value"]) for row in ws.summary() if row["model"] == model]
        shown = re.findall(r"(-?\d+\.\d\d)\** \(", " ".join(lines))
        assert len(shown) > 30 and all(
            any(shown_as(t, v) for v in (*values, *sliced)) for t in shown
        )
        lines = re.findall(rf"(?m)^  {model} .*(?:\n    .*)*", console)
        shown = re.findall(r"(-?\d+\.\d) +\(", " ".join(lines))
        assert len(shown) > 15 and all(any(shown_as(t, v) for v in values) for t in shown)


LISTED = """async (hash) => {
  const { query } = parsed(hash);
  const benchmark = benchmarkOf(query);
  const { samples } = await loadSamples(benchmark);
  const { items } = await LISTS.samples(benchmark, query);
  return items.map(({ at, row }) => ({
    task: samples[at].task, sample_id: samples[at].id,
    value: valueOf(benchmark, row, query.metric), words: answerOf(row, query.metric),
  }));
}"""
FAULTY = """async (hash) => {
  const { query } = parsed(hash);
  const benchmark = benchmarkOf(query);
  const cell = await loadCell(benchmark, cellOf(benchmark, query.model));
  const number = numberOf(cell, query.task, query.metric, query.slice);
  const listed = async (status) => (await LISTS.samples(benchmark, { ...query, status })).items;
  return Promise.all(FAULTS.map(async (status) => [number[status], (await listed(status)).length]));
}"""
FIGURES = "links => links.map((link) => [link.getAttribute('href'), link.textContent])"


def of_page(ws, page, truth):
    links = {}
    for view in ("", *(f"leaderboard?b={name}" for name in {which[0] for which in truth})):
        visit(page, ws, view)
        links |= dict(page.locator("a.figure").evaluate_all(FIGURES))
    assert {re.search(r"metric=([^&]+)", link)[1] for link in links} >= {"pass%403", "judge_kappa"}
    assert len([link for link in links if "slice=" not in link]) == len(truth)
    visited = set()
    for link, text in links.items():
        metric = re.search(r"metric=([^&]+)", link)[1]
        if "b=overall" in link:
            visit(page, ws, link[2:])
            rows = page.locator("tbody tr").all()
            weights = [float(row.locator("td").nth(3).inner_text()) for row in rows]
            parts = page.locator("a.figure").evaluate_all(FIGURES)
            values = [recomputed("accuracy", page.evaluate(LISTED, part)) for part, _ in parts]
            mean = sum(weight * value for weight, value in zip(weights, values, strict=True))
            assert mean == pytest.approx(float(text), abs=0.07)
            continue
        values = page.evaluate(LISTED, link)
        assert shown_as(text, recomputed(metric, values)), link
        for counted, listed in page.evaluate(FAULTY, link):
            # A derived value is listed once, however many of its replies are faulty.
            least = min(counted, 1) if unquote(metric) in DERIVED else counted
            assert least <= listed <= counted, link
        if metric not in visited:  # the list that the reader sees is that very one
            visited.add(metric)
            visit(page, ws, link[2:])
            assert shown_as(page.locator(".big").inner_text(), recomputed(metric, values))
            expect(page.locator("a.line")).to_have_count(min(50, len(values)))


def of_diff(ws):
    found = ws.benchtrail("diff", "v1.zip", "--json")
    whole = [change for change in found["changes"] if change["slice"] == "all"]
    assert {change["metric"] for change in whole} >= {"image_gain", "score"}
    for change in whole:
        which = change["benchmark"], change["task"], change["model"], change["metric"]
        sides = []
        for revision, value in (["--bundle", "v1.zip"], change["old"]), ([], change["new"]):
            values, own = by_trace(ws, *which, *revision), defaultdict(list)
            mean = overall(values) if which[0] == "overall" else recomputed(which[3], values)
            assert mean == pytest.approx(value, abs=1e-4)
            for v in values:
                place = [v["benchmark"]] * (which[0] == "overall") + [v["task"]] * (
                    which[1] == "average"
                )
                own["/".join([*place, v["sample_id"]])].append(v["value"])
            sides.append({name: fmean(tries) for name, tries in own.items()})
        old, new = sides
        sign = 1 if change["higher_is_better"] else -1
        gaps = {name: sign * (new[name] - old[name]) for name in old.keys() & new.keys()}
        assert {way: set(change[way]) for way in ("gained", "lost", "entered", "left")} == {
            "gained": {name for name, gap in gaps.items() if gap > 1e-9},
            "lost": {name for name, gap in gaps.items() if gap < -1e-9},
            "entered": new.keys() - old.keys(),
            "left": old.keys() - new.keys(),
        }
