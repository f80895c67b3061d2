"""Our tables against the providers' own types. A new SDK fails here with what is new in it."""

import re
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args, get_origin

import anthropic
import pytest
from anthropic.resources.messages import DEPRECATED_MODELS
from anthropic.types.messages import MessageBatch, MessageBatchResult
from openai.resources.chat.completions import completions
from openai.types import Batch
from openai.types.chat import chat_completion, chat_completion_chunk
from openai.types.responses import Response, ResponseError, ResponseOutputMessage
from openai.types.responses.response import IncompleteDetails

from benchtrail.config.retirements import RETIREMENTS
from benchtrail.inference.failures import Category, Failure
from benchtrail.inference.protocols import reader_at, responses
from benchtrail.inference.replies import Completion
from benchtrail.inference.sending.batches import anthropic as anthropic_batches
from benchtrail.inference.sending.batches import openai as openai_batches


def words(annotation):
    if get_origin(annotation) is Literal:
        return set(get_args(annotation))
    return {word for part in get_args(annotation) for word in words(part)}


def values(model, field):
    return words(model.model_fields[field].annotation)


def tags(annotated_union):
    union = get_args(annotated_union)[0]
    return {tag for model in get_args(union) for tag in values(model, "type")}


def outcome(path, body):
    """How the reply ended, or how it failed. None is a word that the results flag as unknown."""
    try:
        return reader_at(path).read(body).ending
    except Failure as failure:
        return failure.category


def message(text, phase):
    return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}


@pytest.mark.parametrize("choice", [chat_completion.Choice, chat_completion_chunk.Choice])
def test_how_a_chat_completion_ends(choice):
    assert {
        word: outcome("/chat/completions", {"choices": [{"message": {}, "finish_reason": word}]})
        for word in values(choice, "finish_reason")
    } == {
        "stop": "stop",
        "length": "length",
        "tool_calls": "tool_calls",
        "function_call": "tool_calls",
        "content_filter": "content_filter",
    }


def test_how_a_response_ends():
    assert values(Response, "status") == {"completed", "incomplete", *responses.UNFINISHED}
    incomplete = {"status": "incomplete", "output": []}
    assert {
        word: outcome("/responses", incomplete | {"incomplete_details": {"reason": word}})
        for word in values(IncompleteDetails, "reason")
    } == {
        "max_output_tokens": "length",
        "reasoning_deadline_exceeded": "length",
        "content_filter": "content_filter",
        "max_messages": None,  # the SDK does not say what it means
        "steered": None,  # only over a WebSocket
    }


def test_how_a_message_ends():
    assert {
        word: outcome("/messages", {"content": [], "stop_reason": word})
        for word in words(anthropic.types.StopReason)
    } == {
        "end_turn": "stop",
        "stop_sequence": "stop",
        "tool_use": "tool_calls",
        "max_tokens": "length",
        "model_context_window_exceeded": "length",
        "refusal": "content_filter",
        "schema_enforcement_failed": Category.TRANSIENT,
        "pause_turn": None,  # only with tools that Anthropic runs itself
    }


def test_a_stored_reply_keeps_its_ending():
    assert Completion("", finish_reason="reasoning_deadline_exceeded").ending is None


def test_commentary_is_reasoning():
    assert values(ResponseOutputMessage, "phase") == {"commentary", "final_answer"}
    output = [message("Perhaps 3.", "commentary"), message("4", "final_answer")]
    reply = reader_at("/responses").read({"status": "completed", "output": output})
    assert (reply.response, reply.reasoning) == ("4", "Perhaps 3.")
    alone = reader_at("/responses").read({"status": "completed", "output": output[:1]})
    assert alone.response == "Perhaps 3."


@pytest.mark.parametrize(
    "word",
    [
        "insufficient_system_resource",
        "network_error",
        "aborted",
        "canceled",
        "timeout",
        "ServerError",
        "engine_overloaded",
    ],
)
def test_a_servers_own_breakdown_is_no_reply(word):
    body = {"choices": [{"message": {"content": "Answer: "}, "finish_reason": word}]}
    assert outcome("/chat/completions", body) is Category.TRANSIENT


def test_why_a_response_fails():
    codes = values(ResponseError, "code")
    assert {
        code: outcome("/responses", {"status": "failed", "error": {"code": code, "message": "No."}})
        for code in codes
    } == {
        **{code: Category.SAMPLE for code in codes if "image" in code},
        "invalid_prompt": Category.SAMPLE,
        "bio_policy": Category.SAMPLE,
        "misalignment_policy_violation": Category.SAMPLE,
        "server_error": Category.TRANSIENT,
        "vector_store_timeout": Category.TRANSIENT,
        "rate_limit_exceeded": Category.RATE_LIMITED,
        "data_residency_mismatch": Category.FATAL,
    }


def test_what_becomes_of_an_openai_batch():
    running = {"validating", "in_progress", "finalizing", "cancelling"}
    assert values(Batch, "status") == {*running, *openai_batches.FINAL}


def test_what_becomes_of_an_anthropic_batch():
    assert values(MessageBatch, "processing_status") == {"in_progress", "canceling", "ended"}
    assert tags(MessageBatchResult) == {"succeeded", "errored", "canceled", "expired"}
    assert tags(anthropic.types.ErrorObject) <= anthropic_batches.STATUSES.keys()


def test_when_models_retire():
    source = " ".join(Path(completions.__file__).read_text().split())
    notices = re.findall(r'((?:"[^" ]+",? ?)+): Announced shutdown date: ([\d-]{10})', source)
    announced = {name: day for names, day in notices for name in re.findall('"([^" ]+)"', names)}
    for name, day in DEPRECATED_MODELS.items():
        plain = re.sub(r"(?<=\d)(st|nd|rd|th)", "", day)
        announced[name] = f"{datetime.strptime(plain, '%B %d, %Y'):%Y-%m-%d}"
    assert {name: day for name, day in announced.items() if "audio" not in name} == RETIREMENTS
