# Snakemake owns the DAG, and receipts tell it what is stale, so one stage is enough.
stages:
  evaluate:
    cmd: snakemake --cores 8
    always_changed: true # no list of deps can name your folders or the installed package
    params:
      - config/config.yaml:
    outs:
      - results/data: {persist: true}
      - results/images: {persist: true}
      - results/samples: {persist: true}
      - results/prompts: {persist: true}
      - results/responses: {persist: true}
      - results/judgements: {persist: true}
      - results/scores: {persist: true}
      - results/receipts: {persist: true, cache: false}
      - results/leaderboard.md: {persist: true, cache: false}
      - results/costs.csv: {persist: true, cache: false}
      - results/models.csv: {persist: true, cache: false}
    metrics:
      - results/metrics.json: {persist: true, cache: false}
    plots:
      - results/summary.csv:
          persist: true
          cache: false
          template: config/plot.json
          x: value
          y: model
