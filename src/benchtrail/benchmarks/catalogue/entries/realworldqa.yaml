title: RealWorldQA
repo: xai-org/RealworldQA
licence: CC BY-ND 4.0 (unconfirmed)
citation: xAI, RealWorldQA.
confirmed: layout
tasks:
  test: {size: 765, files: "*test*.parquet"}
departures: [own scoring rule]
