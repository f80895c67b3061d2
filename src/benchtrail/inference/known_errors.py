"""What providers' errors mean, where the status alone would mislead.

A row holds for any address, since a provider is often reached without its preset, or through
another. The first row that fits counts. To teach benchtrail an error, add one.
"""

import enum
from typing import NamedTuple


class Cause(enum.Enum):
    """The value is the remedy."""

    NO_CREDIT = "Add credit or raise the spending limit, then run again."
    ACCOUNT_LIMIT = (
        "The account's limit of tokens a minute is below this one request. Lower `max_tokens`, "
        "set `image_limits`, or have the limit raised."
    )
    CANNOT_SERVE = "Check that the server can load this model, and that the model takes images."
    WRONG_REGION = "Set `base_url` to the address of the region that holds the project's data."
    PROXY_LOGIN = "Put the login in the proxy's variable, as http://USER:PASSWORD@HOST:PORT."
    NEEDS_WORKSPACE = (
        "Set `headers: {anthropic-workspace-id: $ANTHROPIC_WORKSPACE_ID}` for this model, and "
        "export the id of the key's workspace in that variable."
    )
    NEEDS_RESPONSES = "Set `api: responses` for this model."
    NEEDS_TOOL_FLAGS = "Start the server with the flags that it names, or set `tools: true`."
    LIMIT_TOO_HIGH = "Lower `max_tokens` under `params`."
    RATE_LIMIT = "Wait."
    SAMPLES_OWN = "Go on with the other samples."


# Other parameters would not help.
OF_EVERY_REQUEST = (
    Cause.NO_CREDIT,
    Cause.CANNOT_SERVE,
    Cause.WRONG_REGION,
    Cause.PROXY_LOGIN,
    Cause.NEEDS_WORKSPACE,
)


class Known(NamedTuple):
    phrase: str  # in the error's message, code, type or details, in any case
    cause: Cause
    status: int | None = None


# The codes with which OpenAI fails a response for what its request holds.
FAILED_RESPONSES = (
    "invalid_prompt",
    "bio_policy",
    "misalignment_policy_violation",
    "invalid_base64_image",
    "image_too_large",
    "image_too_small",
    "image_parse_error",
    "image_file_too_large",
    "image_file_not_found",
    "empty_image_file",
    "failed_to_download_image",
)
KNOWN = {
    "DashScope": [
        Known("#token-limit", Cause.RATE_LIMIT, 429),  # its code is insufficient_quota
        Known("range of max_tokens", Cause.LIMIT_TOO_HIGH),
        Known("arrearage", Cause.NO_CREDIT),
        Known("data_inspection_failed", Cause.SAMPLES_OWN),
    ],
    "OpenAI": [
        Known("insufficient_quota", Cause.NO_CREDIT),
        Known("credit_balance", Cause.NO_CREDIT),
        Known("spend_limit_exceeded", Cause.NO_CREDIT),
        Known("usage_limit_exceeded", Cause.NO_CREDIT),
        Known("billing_hard_limit", Cause.NO_CREDIT),
        Known("request too large for", Cause.ACCOUNT_LIMIT, 429),
        Known("rate_limit_exceeded", Cause.RATE_LIMIT, 200),  # within a stream
        Known("data_residency_mismatch", Cause.WRONG_REGION),
        *(Known(code, Cause.SAMPLES_OWN, 200) for code in FAILED_RESPONSES),
        Known("/v1/responses instead", Cause.NEEDS_RESPONSES),
        Known("only supported in v1/responses", Cause.NEEDS_RESPONSES),
        Known("use /v1/responses", Cause.NEEDS_RESPONSES),
        Known("function tools with reasoning", Cause.NEEDS_RESPONSES),
    ],
    "Anthropic": [
        Known("_spend_limit_reached", Cause.NO_CREDIT),
        *(Known("anthropic-workspace-id", Cause.NEEDS_WORKSPACE, code) for code in (400, 401, 403)),
        Known("billing_error", Cause.NO_CREDIT, 200),
        Known("credit balance", Cause.NO_CREDIT),
        Known("api usage limit", Cause.NO_CREDIT),
        Known("rate_limit_error", Cause.RATE_LIMIT, 200),
    ],
    "Gemini": [Known("perday", Cause.NO_CREDIT)],
    "OpenRouter": [
        Known("insufficient credit", Cause.NO_CREDIT),
        Known("key limit exceeded", Cause.NO_CREDIT),
        Known("per-day", Cause.NO_CREDIT),
    ],
    "vLLM": [Known("--enable-auto-tool-choice", Cause.NEEDS_TOOL_FLAGS)],
    "SGLang": [Known("max_completion_tokens is too large", Cause.LIMIT_TOO_HIGH)],
    "llama.cpp": [
        Known("input is too large", Cause.SAMPLES_OWN),
        Known("image input is not supported", Cause.CANNOT_SERVE),
    ],
    "Ollama": [
        Known("required for image input", Cause.CANNOT_SERVE),
        Known("more system memory", Cause.CANNOT_SERVE),
    ],
    "any": [
        Known("", Cause.PROXY_LOGIN, 407),
        *(
            Known(f"insufficient{gap}{what}", Cause.NO_CREDIT)
            for gap in " _"
            for what in ("quota", "credit", "balance", "funds")
        ),
        Known("request too large", Cause.ACCOUNT_LIMIT, 429),
    ],
}


def cause_of(status: int, words: str) -> Cause | None:
    rows = (row for own in KNOWN.values() for row in own)
    said = words.lower()
    return next(
        (row.cause for row in rows if row.phrase in said and row.status in (None, status)), None
    )
