title: BabyVision
repo: UnipatAI/BabyVision
licence: MIT (unconfirmed)
citation: BabyVision, Visual Reasoning Beyond Language. arXiv:2601.06521.
confirmed: layout
tasks:
  test: {size: 388, files: ["*train*.parquet", "*meta_data.jsonl"]}
columns: {id: taskId}
computed:
  answer:
    by: ansType
    cases: {choice: "{letter of choiceAns}", blank: "{blankAns}"}
answer_is: letter
option_form: "(A) text"
prompts:
  - "{question}\n{options}\nThink it through, and put the letter of your choice in \\boxed{}."
  - "{question}\nThink it through, and put your answer in \\boxed{}."
judged: true
slices: {type: type, subtype: subtype}
