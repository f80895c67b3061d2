title: MATH-Vision
repo: MathLLMs/MathVision
licence: MIT
citation: Wang et al., MATH-Vision. arXiv:2402.14804.
confirmed: replies
tasks:
  test: {size: 3040, files: ["data/test-*.parquet", data/test.jsonl]}
  testmini: {size: 304, files: ["data/testmini-*.parquet", data/testmini.jsonl]}
answer_is: letter
option_form: "(A) text"
prompts:
  - "Solve this step by step, and put the letter of your choice in one \\boxed{}.\n{question}\n{options}"
  - "Solve this step by step, and put your answer in one \\boxed{}.\n{question}"
rule: math_vision
slices: {level: level, subject: subject}
