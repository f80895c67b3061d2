# download, verify, render, infer, judge, score and report, as config/config.yaml asks.


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/inference.smk"
include: "rules/results.smk"


rule all:
    default_target: True
    input:
        "results/summary.csv",
        "results/report/index.html",


onstart:
    flow.start()


onsuccess:
    flow.finish()


onerror:
    flow.fail()
