benchmarks:
  dots: {type: custom, source: dots, scorer: number, slices: [crowd]}

models:
  small: &styles
    model: small-vlm
    label: Small
    base_url: http://localhost:8000/v1
    matrix: {style: {direct: null, cot: Count row by row before you answer.}}
    suffix: "{style}"
  large:
    <<: *styles
    model: large-vlm
    label: Large

report:
  title: Counting dots
  reported: papers.csv
