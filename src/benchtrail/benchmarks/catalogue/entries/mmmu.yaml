title: MMMU
repo: MMMU/MMMU
licence: Apache-2.0
citation: Yue et al., MMMU. arXiv:2311.16502.
confirmed: replies
tasks:
  validation: {size: 900, files: "*/validation-*.parquet"}
interleave: true
all_images: false  # some show the solution
answer_is: letter
option_form: "(A) text"
prompts:
  - "{question}\n{options}\n\nReply with only the letter of your choice."
  - "{question}\n\nReply with only one word or phrase."
rule: mmmu
slices:
  discipline:
    column: id
    pattern: '^[a-z]+_(.+)_\d+$'
    groups:
      Art and Design: [Art, Art_Theory, Design, Music]
      Business: [Accounting, Economics, Finance, Manage, Marketing]
      Science: [Biology, Chemistry, Geography, Math, Physics]
      Health and Medicine:
        [Basic_Medical_Science, Clinical_Medicine, Diagnostics_and_Laboratory_Medicine, Pharmacy,
         Public_Health]
      Humanities and Social Science: [History, Literature, Psychology, Sociology]
      Tech and Engineering:
        [Agriculture, Architecture_and_Engineering, Computer_Science, Electronics, Energy_and_Power,
         Materials, Mechanical_Engineering]
  subject: {column: id, pattern: '^[a-z]+_(.+)_\d+$'}
  question_type: question_type
