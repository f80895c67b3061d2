title: BLINK
repo: BLINK-Benchmark/BLINK
licence: Apache-2.0
citation: Fu et al., BLINK. arXiv:2404.12390.
confirmed: replies
tasks:
  val: {size: 1901, files: "*/val-*.parquet"}
answer_is: letter
prompts: "{prompt}"
scorer: choice
rule: blink
slices: {sub_task: sub_task}
mean_over: sub_task
departures: [no note against refusals about people]
