# download, verify, render, infer, judge, score and report, as config/config.yaml asks.
# A workspace includes this file, as `benchtrail.SNAKEFILE`.


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/inference.smk"
include: "rules/results.smk"


rule all:
    default_target: True
    input:
        "results/summary.csv",
        "results/report/index.html",
