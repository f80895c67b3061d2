# Sending is apart from computing. One job for each endpoint fills the journal for all its cells,
# and leaves a mark. Each cell's own job then writes its results from the journal.
#
# `params.after` is a weak input: the job waits for those of the files that this run makes, and
# goes on without any that fail. So a target buys only its own cells, and one failure stops no other.
SENT = flow.in_run_folder("sent/{endpoint}.{shard}")
SENT_TO_JUDGE = flow.in_run_folder("sent-to-judge/{endpoint}.{shard}")


rule check_keys:
    """Stop before any request if a key is missing that has work to do."""
    output:
        touch(flow.keys_checked),
    log:
        "logs/check_keys.log",
    localrule: True
    params:
        after=flow.every_cell("results/prompts/{benchmark}.jsonl"),
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/check_keys.py --log {log}"


rule send:
    """Ask the models at one address, or behind one `serve` command, what the journal lacks."""
    input:
        flow.if_in_doubt(flow.keys_checked),
    output:
        touch(SENT),
    log:
        "logs/send/infer/{endpoint}.{shard}.log",
    resources:
        **flow.resources("send"),
    params:
        after=flow.asked_here("infer", "results/prompts/{benchmark}.jsonl"),
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/send.py infer {wildcards.endpoint} {wildcards.shard} --log {log}"


rule infer:
    """Write a cell's replies, from the journal or from predictions files."""
    input:
        **flow.files("infer", prompts="results/prompts/{benchmark}.jsonl"),
        sent=flow.sent("infer", SENT),
    output:
        responses="results/responses/{benchmark}/{model}.jsonl",
    log:
        "logs/infer/{benchmark}/{model}.log",
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/infer.py {wildcards.benchmark} {wildcards.model} --log {log}"


rule send_to_judge:
    """Ask the judges and embedders at one endpoint what the journal lacks."""
    input:
        flow.if_in_doubt(flow.keys_checked),
    output:
        touch(SENT_TO_JUDGE),
    log:
        "logs/send/judge/{endpoint}.{shard}.log",
    resources:
        **flow.resources("send_to_judge"),
    params:
        after=flow.asked_here("judge", "results/responses/{benchmark}/{model}.jsonl"),
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/send.py judge {wildcards.endpoint} {wildcards.shard} --log {log}"


rule judge:
    """Write verdicts and similarities, where the benchmark names a judge or an embedder."""
    input:
        **flow.files(
            "judge",
            samples="results/samples/{benchmark}.jsonl",
            responses="results/responses/{benchmark}/{model}.jsonl",
        ),
        sent=flow.sent("judge", SENT_TO_JUDGE),
    output:
        judgements="results/judgements/{benchmark}/{model}.jsonl",
    log:
        "logs/judge/{benchmark}/{model}.log",
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/judge.py {wildcards.benchmark} {wildcards.model} --log {log}"
