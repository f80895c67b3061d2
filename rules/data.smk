rule download:
    """Copy the files that are needed from the Hub, a folder or the sample generator."""
    input:
        **flow.files("download"),
    output:
        listing="results/data/{benchmark}/benchtrail.sha256",
    log:
        "logs/download/{benchmark}.log",
    localrule: True  # a cluster's nodes may have no network
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/download.py {wildcards.benchmark} --log {log}"


rule verify:
    """Check checksums, schema, ids, paths and images."""
    input:
        **flow.files("verify", listing="results/data/{benchmark}/benchtrail.sha256"),
    output:
        samples="results/samples/{benchmark}.jsonl",
    log:
        "logs/verify/{benchmark}.log",
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/verify.py {wildcards.benchmark} --log {log}"


rule render:
    """Write the messages, without references."""
    input:
        **flow.files("render", samples="results/samples/{benchmark}.jsonl"),
    output:
        prompts="results/prompts/{benchmark}.jsonl",
    log:
        "logs/render/{benchmark}.log",
    shell:
        "{BENCHTRAIL_PYTHON} {BENCHTRAIL_SCRIPTS}/render.py {wildcards.benchmark} --log {log}"
