title: V* Bench
repo: lmms-lab-encoder/vstar-bench
licence: Unconfirmed
citation: Wu and Xie, V*. arXiv:2312.14135.
confirmed: layout
tasks:
  test: {size: 191, files: "*test*.parquet"}
columns: {question: text, answer: label}
answer_is: letter
scorer: choice
slices: {category: category}
departures: [own scoring rule]
