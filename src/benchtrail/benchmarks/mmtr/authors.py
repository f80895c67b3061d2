"""What MMTR-Bench's authors publish: their prompts, and their own results."""

from benchtrail.benchmarks.authors import Repository
from benchtrail.benchmarks.authors.strings import SourceFile, literal
from benchtrail.benchmarks.mmtr.score import LEVELS

INFERENCE = "step1_infer_mmtr_azure.py"
EVALUATION = "step3_eval_mmtr_llm.py"
JUDGE = "call_llm_judge_binary"
# Shown for reference beside a full-size run.
RESULTS = {
    "source": "the data set's card, MMTR-Bench/MMTR-Bench-Dataset on the Hugging Face Hub",
    "columns": ["Model", "Think", "Single-page", "Multi-page", "L1", "L2", "L3", "L4", "Final"],
    "rows": [
        ["Gemini-3.1-Pro", True, 42.57, 38.7, 64.17, 44.64, 37.5, 31.86, 41.87],
        ["GPT5.4-High", True, 41.0, 30.98, 57.46, 41.2, 35.72, 30.92, 39.18],
        ["Gemini-3-Flash", True, 38.49, 34.9, 56.75, 38.51, 34.86, 29.46, 37.84],
        ["GPT5.2-High", True, 36.64, 37.62, 51.49, 38.61, 34.02, 29.42, 36.81],
        ["Doubao-Seed2-Medium", True, 37.06, 31.96, 52.46, 36.1, 33.63, 31.28, 36.13],
        ["GPT5.2-Medium", True, 35.39, 36.61, 50.27, 37.22, 32.72, 30.51, 35.61],
        ["Qwen3.5-397B-A17B", True, 34.67, 30.1, 48.39, 34.67, 31.46, 26.68, 33.84],
        ["Qwen3.5-112B-A10B", True, 30.37, 23.94, 43.91, 27.23, 27.84, 23.92, 29.2],
        ["Doubao-Seed1.6-Thinking", True, 25.5, 23.01, 33.81, 22.1, 24.74, 25.02, 25.04],
        ["Qwen3.5-397B-A17B", False, 24.25, 18.96, 31.94, 20.75, 22.91, 22.37, 23.29],
        ["Qwen3.5-112B-A10B", False, 18.56, 15.47, 18.79, 13.62, 19.31, 23.4, 18.0],
        ["Qwen3-VL-8B-Instruct", False, 12.16, 11.38, 7.94, 7.12, 14.19, 20.11, 12.02],
    ],
}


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
    replaces=("mmtr",),
)
