title: AI2D
repo: lmms-lab-encoder/ai2d
licence: Unconfirmed
citation: Kembhavi et al., AI2D.
confirmed: layout
tasks:
  test: {size: 3088, files: "*test*.parquet"}
answer_is: index_from_0
prompts: "{question}\n{options}\nReply with only the letter of your choice."
scorer: choice
departures: [own scoring rule]
