title: OCRBench
repo: echo840/OCRBench
licence: MIT (its repository's)
citation: Liu et al., OCRBench.
confirmed: layout
tasks:
  test: {size: 1000, files: "*test*.parquet"}
scorer: contains
rule: ocrbench
slices: {question_type: question_type, dataset: dataset}
