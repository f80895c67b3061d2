"""Where MMTR-Bench's authors keep their prompts."""

from benchtrail.benchmarks.authors import Repository
from benchtrail.benchmarks.authors.strings import SourceFile, literal
from benchtrail.benchmarks.mmtr.score import LEVELS

INFERENCE, EVALUATION = "step1_infer_mmtr_azure.py", "step3_eval_mmtr_llm.py"
JUDGE = "call_llm_judge_binary"


def read(files: dict[str, SourceFile]) -> dict[str, str]:
    evaluation = files[EVALUATION]
    fields = {"span_desc": "span", "gt": "reference", "pred": "response"}
    return {
        "main": literal(files[INFERENCE].text("DEFAULT_PROMPT")),
        "judge": evaluation.f_string("user_prompt", JUDGE, fields),
        "judge-system": evaluation.text("system_prompt", JUDGE),
        **evaluation.texts("LEVEL_INSTRUCTIONS", list(LEVELS)),
    }


REPOSITORY = Repository(
    "MMTR-Bench-Dataset/MMTR-Bench-eval",
    "28704e0827c6bf38edc67c9f2c7f75033a4d5040",
    (INFERENCE, EVALUATION),
    read,
)
