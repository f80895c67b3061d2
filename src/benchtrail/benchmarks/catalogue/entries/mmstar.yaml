title: MMStar
repo: Lin-Chen/MMStar
licence: None is stated
citation: Chen et al., MMStar.
confirmed: layout
tasks:
  val: {size: 1500, files: [mmstar.parquet, "*val*.parquet"]}
prompts: "{question}\nReply with only the letter of your choice."
rule: mmstar
slices: {category: category, l2_category: l2_category}
