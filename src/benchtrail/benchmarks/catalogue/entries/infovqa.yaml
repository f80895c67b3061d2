title: InfographicVQA
repo: lmms-lab-encoder/DocVQA
licence: Unconfirmed
citation: Mathew et al., InfographicVQA.
confirmed: layout
tasks:
  validation: {size: 2801, files: "InfographicVQA/validation-*.parquet", hub_id: infovqa_validation}
columns: {id: questionId, answer: answers}
prompts: "{question}\nReply with only one word or phrase."
scorer: anls
rule: docvqa
headline: anls
