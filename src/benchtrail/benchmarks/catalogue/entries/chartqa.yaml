title: ChartQA
repo: lmms-lab-encoder/ChartQA
licence: GPL-3.0 (unconfirmed)
citation: Masry et al., ChartQA.
confirmed: layout
tasks:
  test: {size: 2500, files: "*test*.parquet"}
prompts: "{question}\nReply with only one word or number."
scorer: relaxed
rule: chartqa
slices: {type: type}
