rule download:
    """Copy the files that are needed from the Hub, a folder or the sample generator."""
    input:
        flow.inputs("download"),
    output:
        "results/data/{benchmark}/benchtrail.sha256",
    log:
        "logs/download/{benchmark}.log",
    localrule: True  # a cluster's nodes may have no network
    shell:
        "{PYTHON} scripts/download.py {wildcards.benchmark} --log {log}"


rule verify:
    """Check checksums, schema, ids, paths and images."""
    input:
        flow.inputs("verify"),
    output:
        "results/samples/{benchmark}.jsonl",
    log:
        "logs/verify/{benchmark}.log",
    shell:
        "{PYTHON} scripts/verify.py {wildcards.benchmark} --log {log}"


rule render:
    """Write the messages, without references."""
    input:
        flow.inputs("render"),
    output:
        "results/prompts/{benchmark}.jsonl",
    log:
        "logs/render/{benchmark}.log",
    shell:
        "{PYTHON} scripts/render.py {wildcards.benchmark} --log {log}"
