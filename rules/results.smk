rule score:
    """Score each reply, offline."""
    input:
        flow.inputs("score"),
    output:
        "results/scores/{benchmark}/{model}.jsonl",
    log:
        "logs/score/{benchmark}/{model}.log",
    shell:
        "{PYTHON} scripts/score.py {wildcards.benchmark} {wildcards.model} --log {log}"


rule report:
    """Write the numbers."""
    input:
        flow.inputs("report"),
    output:
        summary="results/summary.csv",
        metrics="results/metrics.json",
        leaderboard="results/leaderboard.md",
        costs="results/costs.csv",
    log:
        "logs/report.log",
    shell:
        "{PYTHON} scripts/report.py --log {log}"


rule page:
    """Build the offline page."""
    input:
        flow.inputs("page"),
    output:
        "results/report/index.html",
    log:
        "logs/page.log",
    shell:
        "{PYTHON} scripts/page.py --log {log}"
