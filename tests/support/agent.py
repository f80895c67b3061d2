"""A scripted model that works through ARMBench-VL's tools."""

import json
import re

from support.endpoint import completion

VERDICT = "<answer>Overall Judgment: True. Answer 1 is better</answer>"


def calls_for(text, search=False):
    if document := re.search(r"document is named `(.+?)`", text):
        by_query = (
            "doc_page_retrieval_by_query",
            {"filename": document[1], "query": "seals on the rocks"},
        )
        return [("doc_page_retrieval_by_index", {"filename": document[1], "image_idx": 3})] + [
            by_query
        ] * search
    if "<start_of_constraint>" in text:
        bounds = {"response": "text_0", "lower_bound": 1, "upper_bound": 1}
        return [("check_whether_response_sentence_number_in_range", bounds)]
    return [
        ("image_zoom_in_tool", {"image": "original_image", "bbox_2d": [0, 0, 500, 500]}),
        ("image_zoom_in_tool", {"image": "observation_1", "bbox_2d": [500, 0, 800, 300]}),
    ]


def agent(seen, search=False):
    turn = sum(message["role"] == "assistant" for message in seen.body["messages"])
    calls = calls_for(seen.text, search)
    if turn >= len(calls):
        return VERDICT
    name, arguments = calls[turn]
    if "tools" not in seen.body:
        call = json.dumps({"name": name, "arguments": arguments})
        return f"<think>Let me look.</think><tool_call>{call}</tool_call> and more"
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {
        "id": f"c{turn}",
        "type": "function",
        "function": function,
        "extra_content": {"signature": "s"},
    }
    return completion(
        None, "tool_calls", {"tool_calls": [call], "reasoning_details": [{"id": "r"}]}
    )
