"""Where ARMBench-VL's authors keep their prompts and their tools' descriptions."""

import json
import re

from benchtrail.benchmarks.armbench import load
from benchtrail.benchmarks.authors import Repository
from benchtrail.benchmarks.authors.strings import SourceFile, literal
from benchtrail.core.records import Record

PROMPTS = "eval_utils/utils.py"
SYSTEM = "arm_agent/system_template.py"
AGENT = "eval_utils/common/eval_vllm_api_agent_verl.py"
SCHEMAS = {
    task: f"examples/self/multiturn/config/tool_config/{name}_tool_config.yaml"
    for task, name in (
        (load.PERCEPTION, "image_zoom_in"),
        (load.DOCUMENTS, "doc_page_retrieval"),
        (load.INSTRUCTIONS, "mmif"),
    )
}
FORMS = {
    "single": ("make_prompt_single_rm", {"prediction": "response_1"}),
    "constraint": (
        "make_prompt_single_rm_mmif",
        {"prediction": "response_1", "constraints[0]['value']": "constraint"},
    ),
    "pair": ("make_prompt_pair_rm", {f"prediction{n}": f"response_{n}" for n in "12"}),
    "four": ("make_prompt_4_way_pair_rm", {f"prediction{n}": f"response_{n}" for n in "1234"}),
}
ABOUT_IMAGE = re.compile(r"(?:[^\s.*][^.\n]*)?original_image[^.\n]*\.?")
SHOWN = ("type", "description", "enum")  # of a parameter


def read(files: dict[str, SourceFile]) -> dict[str, str]:
    prompts = files[PROMPTS]
    texts = {}
    for form, (function, fields) in FORMS.items():
        texts[form] = prompts.f_string("prompt", function, fields | {"instruction": "question"})
        texts[form] += "{tools}"
    suffix = literal(prompts.text("FIXED_COT_PROMPT"))
    if (sentence := ABOUT_IMAGE.search(suffix)) is None:
        raise prompts.fault("FIXED_COT_PROMPT has no sentence about original_image")
    return texts | {
        "tools": suffix.replace(sentence[0], "{subject}"),
        "tools-image": sentence[0],
        "tools-document": files[AGENT].f_string(
            "doc_id_prompt", None, {"doc_id_rm_pdf": "document"}
        ),
        "tools-system": files[SYSTEM].format_string(
            "CommonSystemTemplate", {"tools_text": "schemas"}
        ),
        **{f"schemas-{task}": _schemas(files[name]) for task, name in SCHEMAS.items()},
    }


def as_shown(schema: Record) -> str:
    """A tool's line in their system prompt. Their loader drops `items` and all bounds."""
    function = schema["function"]
    properties = {
        name: {key: given[key] for key in SHOWN if key in given}
        for name, given in function["parameters"]["properties"].items()
    }
    parameters = function["parameters"] | {"properties": properties}
    shown = schema | {"function": function | {"parameters": parameters}}
    return json.dumps(shown, ensure_ascii=False)


def _schemas(file: SourceFile) -> str:
    try:
        schemas = [tool["tool_schema"] for tool in file.yaml()["tools"]]
        if schemas and all(schema["function"]["name"] and as_shown(schema) for schema in schemas):
            return json.dumps(schemas)
    except (KeyError, TypeError, AttributeError):
        pass
    raise file.fault(
        "`tools` is not a list in which each has a `tool_schema` with a named function and "
        "its parameters"
    )


REPOSITORY = Repository(
    "InternLM/ARM-Thinker",
    "96b1baf01697b57543cef2097b98ead24bce4d9c",
    (PROMPTS, AGENT, SYSTEM, *SCHEMAS.values()),
    read,
    replaces=tuple(
        f"armbench-{name}"
        for name in (
            "single",
            "constraint",
            "pair",
            "four",
            "tools",
            "tools-system",
            "tools-image",
            "tools-document",
        )
    ),
)
