"""Published numbers stand beside ours, and change none of them."""

import pytest

from benchtrail.core.errors import BenchtrailError
from benchtrail.provenance import snapshot
from benchtrail.provenance.settings import ReportedFile
from benchtrail.results.leaderboard import Leaderboard

from support import REAL, needs_real_data

HEADER = "benchmark,task,model,metric,value,source,slice,setting\n"
PAPERS = f"""{HEADER}\
quiz,test,Giant,accuracy,99.5,A report,,with tools
quiz,test,Giant,accuracy,97,A report,level=hard,with tools
quiz,test,Giant,pass@5,100,A report,,
quiz,test,GOOD,accuracy,65,Its card,,
quiz,test,poor,pass@1,50,Its card,,
nmr,path_tracing,Giant,accuracy,70,A report,,
"""


def with_papers(ws, text=PAPERS):
    ws.write("papers.csv", text)
    return ws.configure(report={"reported": "papers.csv"})


def reported(ws, revision=None, benchmark="quiz"):
    source = snapshot.at(ws.project().workspace, revision)
    return Leaderboard.open(source).board(benchmark).reported


def test_they_are_marked_and_move_no_number_or_rank(study):
    study.evaluate()
    summary, before = study.summary(), (study / "results/leaderboard.md").read_text()
    assert with_papers(study).evaluate() == ["report"]
    board = (study / "results/leaderboard.md").read_text()
    assert study.summary() == summary
    assert r"| *Giant* (reported) | – | *97.00* \[a\] | *99.50* \[a\] | *100.00* \[b\] |" in board
    assert r"\[a\] A report (with tools)" in board and "**90.00**" in board
    ranks = [
        [line.split()[-2] for line in text.split("\n") if "| #" in line] for text in (before, board)
    ]
    assert ranks[0] == ranks[1] == ["#1", "#2–3", "#2–3", "#4"]
    assert "good on test: the accuracy of 65 that Its card reports lies within" in board
    assert "poor on test: the accuracy of 50 that Its card reports lies outside" in board


def test_an_edit_is_followed_and_an_old_version_keeps_its_own(study):
    with_papers(study).evaluate()
    study.commit("first")
    study.write("papers.csv", HEADER + "".join(reversed(PAPERS.splitlines(True)[1:])))
    assert study.evaluate() == []
    study.edit("papers.csv", "99.5", "88.5")
    assert "the reported numbers changed" in study.benchtrail("audit", status=1)
    assert study.evaluate() == ["report"]
    values = [{number.value for number in reported(study, at).numbers} for at in ("first", None)]
    assert (values[0] - values[1], values[1] - values[0]) == ({99.5}, {88.5})


@pytest.mark.parametrize("withhold", [(), ("--withhold",)])
def test_a_bundle_carries_them(study, withhold):
    study.configure(report={"reported": str(study.write("my/papers.csv", PAPERS))}).evaluate()
    study.benchtrail("bundle", "-o", "paper.zip", *withhold)
    (study / "my/papers.csv").unlink()
    assert "FINDING" not in study.benchtrail("audit", "paper.zip", status=2 if withhold else 0)
    assert len(reported(study, str(study / "paper.zip")).numbers) == 5


def test_they_do_not_stand_beside_a_subset_or_sample_data(study, endpoint):
    endpoint.answer = "Answer: 1"
    quiz = study.config["benchmarks"]["quiz"] | {"limit": 3}
    benchmarks = {"quiz": quiz, "paths": {"type": "nmr", "source": "sample", "limit": 1}}
    with_papers(study).configure(benchmarks=benchmarks, models={"good": endpoint.model()})
    study.evaluate()
    board = (study / "results/leaderboard.md").read_text()
    assert "Giant" not in board and "interval," not in board
    assert "5 reported numbers are not shown: this run did not use the whole of test" in board
    assert "1 reported number is not shown: this run used sample data" in board


def test_a_slice_that_the_data_lacks_is_named(study):
    with_papers(study, PAPERS.replace("level=hard", "level=Hard")).evaluate()
    assert "Did you mean 'level=hard'?" in reported(study).left_out[0]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("quizz,test,M,accuracy,5,S,,", "papers.csv:2: there is no benchmark 'quizz'.*'quiz'"),
        ("zerobnch,test,M,accuracy,5,S,,", "Did you mean 'zerobench'"),
        ("quiz,tests,M,accuracy,5,S,,", "no task 'tests'. Did you mean 'test'"),
        ("quiz,test,M,acuracy,5,S,,", "no metric 'acuracy'. Did you mean 'accuracy'"),
        ("quiz,test,M,pas@8,5,S,,", "Did you mean 'pass@8'"),
        ("quiz,test,M,accuracy,n/a,S,,", "'n/a' is no number"),
        ("quiz,test,M,accuracy,nan,S,,", "'nan' is no number"),
        ("quiz,test,M,accuracy,850,S,,", "from 0 to 100"),
        ("quiz,test,M,accuracy,0.646,S,,", "write 64.6, or 0.646%"),
        ('nmr,burden_counting,M,mae,"1,234",S,,', "decimals or thousands"),
        ("quiz,test,M,accuracy,5,,,", "'source' is empty"),
        ("quiz,test,M,accuracy,5,S,hard,", "such as level=3"),
        ("quiz,test,M,accuracy,5,S,,\nquiz,,M,accuracy,6,S,,", "papers.csv:2 gives 5 for the same"),
    ],
)
def test_a_bad_row_stops_the_run_before_it_buys(study, endpoint, row, words):
    with pytest.raises(BenchtrailError, match=words):
        with_papers(study, f"{HEADER}{row}\n").evaluate()
    assert not endpoint.seen


def test_a_misspelt_column_cannot_make_a_slice_pass_for_the_whole(study):
    with pytest.raises(BenchtrailError, match=r"'slices' would be ignored\. Call it 'slice'"):
        with_papers(study, PAPERS.replace("slice", "slices")).evaluate()


def test_a_missing_file_stops_snakemake_before_it_buys(study, endpoint):
    said = study.configure(report={"reported": "none.csv"}).snakemake(status=1)
    assert "report.reported: there is no file none.csv" in said and not endpoint.seen


def test_a_spreadsheets_way_of_saving_gives_the_same_numbers(study):
    plain = ReportedFile.from_config(with_papers(study).project())
    saved = (
        PAPERS.replace("quiz,test", "QUIZ,Test")
        .replace(",", ";")
        .replace("99.5", "99,5 %")
        .replace("\n", "\r\n")
    )
    study.write(
        "papers.csv", f"Our related work\r\n\r\n{saved.replace('value', 'Value')}".encode("utf-16")
    )
    assert ReportedFile.from_config(study.project()) == plain


@needs_real_data
def test_the_authors_published_numbers_are_read(ws, endpoint):
    benchmarks = {name: {"source": "sample"} for name in ("nmr", "zerobench")}
    report = {"reported": str(REAL / "reported.csv")}
    ws.configure(benchmarks=benchmarks, models={"m": endpoint.model()}, report=report)
    numbers = ReportedFile.from_config(ws.project()).numbers
    assert {number.benchmark for number in numbers} == {*benchmarks} and len(numbers) > 200
