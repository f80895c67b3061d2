title: DocVQA
repo: lmms-lab-encoder/DocVQA
licence: Unconfirmed
citation: Mathew et al., DocVQA.
confirmed: layout
tasks:
  validation: {size: 5349, files: "DocVQA/validation-*.parquet", hub_id: docvqa_validation}
columns: {id: questionId, answer: answers}
prompts: "{question}\nReply with only one word or phrase."
scorer: anls
rule: docvqa
headline: anls
