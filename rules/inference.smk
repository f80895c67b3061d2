rule check_keys:
    """Runs only if a key is missing: stop before any request if that key has work to do."""
    input:
        flow.all_prompts(),
    output:
        touch(flow.keys_checked),
    log:
        "logs/check_keys.log",
    localrule: True
    shell:
        "{PYTHON} scripts/check_keys.py --log {log}"


rule infer_shard:
    """Buy one share of a cell's replies into the journal."""
    input:
        flow.inputs("infer", sharded=False),
    output:
        touch(flow.shard_done),
    log:
        "logs/infer/{benchmark}/{model}.{shard}.log",
    resources:
        **flow.resources("infer_shard"),
    shell:
        "{PYTHON} scripts/infer_shard.py {wildcards.benchmark} {wildcards.model} --shard {wildcards.shard} --log {log}"


rule infer:
    """Write a cell's replies, buying those that the journal lacks."""
    input:
        flow.inputs("infer"),
    output:
        "results/responses/{benchmark}/{model}.jsonl",
    log:
        "logs/infer/{benchmark}/{model}.log",
    resources:
        **flow.resources("infer"),
    shell:
        "{PYTHON} scripts/infer.py {wildcards.benchmark} {wildcards.model} --log {log}"


rule judge:
    """Write verdicts and similarities, where the benchmark names a judge or an embedder."""
    input:
        flow.inputs("judge"),
    output:
        "results/judgements/{benchmark}/{model}.jsonl",
    log:
        "logs/judge/{benchmark}/{model}.log",
    resources:
        **flow.resources("judge"),
    shell:
        "{PYTHON} scripts/judge.py {wildcards.benchmark} {wildcards.model} --log {log}"
