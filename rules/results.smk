rule score:
    """Score each reply, offline."""
    input:
        **flow.files(
            "score",
            samples="results/samples/{benchmark}.jsonl",
            responses="results/responses/{benchmark}/{model}.jsonl",
            judgements="results/judgements/{benchmark}/{model}.jsonl",
        ),
    output:
        scores="results/scores/{benchmark}/{model}.jsonl",
    log:
        "logs/score/{benchmark}/{model}.log",
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/score.py {wildcards.benchmark} {wildcards.model} --log {log}"


rule report:
    """Write the numbers."""
    input:
        **flow.files("report", scores="results/scores/{benchmark}/{model}.jsonl"),
    output:
        summary="results/summary.csv",
        metrics="results/metrics.json",
        leaderboard="results/leaderboard.md",
        costs="results/costs.csv",
    log:
        "logs/report.log",
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/report.py --log {log}"


rule page:
    """Build the offline page."""
    input:
        **flow.files("page", numbers=rules.report.output),
    output:
        page="results/report/index.html",
    log:
        "logs/page.log",
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/page.py --log {log}"
