title: MMMU-Pro
repo: MMMU/MMMU_Pro
licence: Apache-2.0
citation: Yue et al., MMMU-Pro. arXiv:2409.02813.
confirmed: replies
tasks:
  standard10:
    size: 1730
    files: "standard (10 options)/test-*.parquet"
    hub_id: mmmu_pro_standard_10_options
  standard4:
    size: 1730
    files: "standard (4 options)/test-*.parquet"
    hub_id: mmmu_pro_standard_4_options
  vision:
    size: 1730
    files: "vision/test-*.parquet"
    hub_id: mmmu_pro_vision
    columns: {question: false}
    prompts: >-
      The picture shows a question and its options. Work it out step by step, and end with a line of
      the form "Answer: X", where X is the letter of your choice.
average: [standard10, vision]
interleave: true
all_images: false  # some show the solution
answer_is: letter
prompts: "{question}\n{options}\n\nWork it out step by step, and end with a line of the form
  \"Answer: X\", where X is the letter of your choice."
scorer: choice
rule: mmmu_pro
slices: {subject: subject}
