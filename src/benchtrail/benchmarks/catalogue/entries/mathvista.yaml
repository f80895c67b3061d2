title: MathVista
repo: AI4Math/MathVista
licence: CC BY-SA 4.0, and not for training. Questions and images keep their sources' rights.
citation: Lu et al., MathVista. arXiv:2310.02255.
confirmed: replies
tasks:
  testmini: {size: 1000, files: ["data/testmini-*.parquet", data/testmini.json]}
answer_is: text
option_form: "(A) text"
prompts:
  - "{query}"
  # The authors' repository has no `query`.
  - "{question}\n{options}\n\nEnd with the letter of your choice."
  - "{question} (Unit: {unit})\n\nEnd with the value, rounded to {precision} decimal places."
  - "{question}\n\nEnd with the value, rounded to {precision} decimal places."
  - "{question} (Unit: {unit})\n\nEnd with the value, written as a plain {answer_type}."
  - "{question}\n\nEnd with the value, written as a plain {answer_type}."
rule: mathvista
slices:
  task: metadata.task
  skills: metadata.skills
  source: metadata.source
  category: metadata.category
  context: metadata.context
  grade: metadata.grade
  language: metadata.language
  question_type: question_type
  answer_type: answer_type
