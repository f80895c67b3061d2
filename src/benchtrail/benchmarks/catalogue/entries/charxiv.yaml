title: CharXiv
repo: princeton-nlp/CharXiv
licence: CC BY-SA 4.0. The charts keep their owners' rights.
citation: Wang et al., CharXiv. arXiv:2406.18521.
confirmed: layout
tasks:
  reasoning: {size: 1000, files: [val.parquet, "*val*.parquet", data/reasoning_val.json]}
# In each list, the Hub's column comes first, and then that of the authors' repository.
computed:
  id: ["{stem of figure_path}", "{figure_id}"]
  question: ["{reasoning_q}", "{query}"]
  answer: "{reasoning_a}"
  image: "images/{figure_id}.jpg"
  answer_type: ["{reasoning_a_type}", "{inst_category}"]
  rule_for_answer:
    by: answer_type
    cases:
      1: Answer with text that is written in the chart. Give names in full, and put commas between several.
      2: Answer with a short phrase. Keep to the question's options and instructions, if it has any.
      3: Answer with a number that is written in the chart, by itself or within a text.
      4: Answer with {precision of answer}.
prompts: "{question}\n{rule_for_answer}"
judged: true
slices:
  answer_type:
    column: answer_type
    groups: {text in chart: 1, text in general: 2, number in chart: 3, number in general: 4}
  category: category
