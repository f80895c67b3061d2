"""Sorts an endpoint's errors by what can be done about them."""

import email.utils
import enum
import math
import re
import time
from collections.abc import Mapping
from typing import Any

from benchtrail.inference.known_errors import OF_EVERY_REQUEST, Cause, cause_of

LONGEST_WAIT = 900
MESSAGE_LENGTH = 300


class Category(enum.Enum):
    TRANSIENT = enum.auto()  # try again
    BUSY = enum.auto()  # try again, with fewer at a time
    RATE_LIMITED = enum.auto()  # the same; never the sample's fault
    UNREACHABLE = enum.auto()  # try again; never the sample's fault
    SAMPLE = enum.auto()  # this request will never succeed, though others may
    REFUSED = enum.auto()  # the same, unless it happens to every request
    FATAL = enum.auto()  # no request will succeed


RETRIED = (Category.TRANSIENT, Category.BUSY, Category.RATE_LIMITED, Category.UNREACHABLE)


class Failure(Exception):
    def __init__(self, category: Category, message: str, wait: float = 0, remedy: str = "") -> None:
        super().__init__(message)
        self.category, self.wait, self.remedy = category, wait, remedy
        self.status = 0  # of the HTTP reply, if one came
        self.about_params = False  # other parameters may be accepted
        self.is_vague = False  # it is fatal only if no request has succeeded
        self.usage: Mapping[str, float] = {}  # billed although no reply came of it

    @property
    def is_outage(self) -> bool:
        """Whether it cannot be the sample's fault, whatever becomes of other requests."""
        return self.category in (Category.RATE_LIMITED, Category.UNREACHABLE)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# For errors that no row of `known_errors` covers.
ACCOUNT_BLOCKED = _any_of(
    r"\b(account|organi[sz]ation|workspace|project|key)\b[^.]{0,40}"
    r"\b(flagged|suspended|banned|disabled|deactivated|terminated|blocked|revoked)"
)
BAD_KEY = _any_of(r"api[_ -]?key", "authentication", "unauthori[sz]ed")
NO_HEADER = _any_of(
    r"(?<![\w-])(?!x-api-key|api-key)\w+-[\w-]+\W* header\W* (is |was )?(required|missing)",
    r"missing (required )?header\W+(?!x-api-key|api-key|authorization)\w",
)
NO_MODEL = _any_of(
    "model_not_found",
    r"model\b[^.]{0,20}\S{0,100} (?:is |was )?(not found|does not exist|not exist)",
    "(unknown|invalid|not a valid|no such) model",
    "is pinned to",
)
OWN_FAULT = _any_of(
    r"context[_ ](length|window|size|limit)",
    r"must be at least 1, got -|output limit was reached",
    r"maximum (context|model) length",
    r"too (long|large|big)|too many (images|tokens)",
    r"(input|prompt) token count",
    r"content[_ ](policy|filter|management)|moderation|flagged|\bsafety\b|prohibited",
    r"(invalid|unsupported|corrupt|process|decode)[_ a-z]{0,20}image|image.{0,60}exceed",
    r"at most [1-9]\d* image",
)
BAD_PARAMETER = _any_of(
    r"(unsupported|unknown|unrecognized|unexpected|invalid)[_ ]?"
    r"(request |keyword )?(parameter|value|argument|field|name)",
    r"extra (inputs|fields)|extra_forbidden",
    r"(does not|doesn't) support|not supported|only supported|not a multimodal|at most 0 image",
)
LIMIT_TOO_HIGH = _any_of(
    r"tokens.{0,20}too large: (\d+).{0,80}(?:supports at most|length is) (\d+)"
)
OUT_OF_RANGE = _any_of(
    r"\brange\b|too (large|big|high)|(less|greater) than|between|at most|maximum"
)
SENT_AS = {  # by Responses and Messages
    "max_tokens": ("max_output_tokens",),
    "max_completion_tokens": ("max_output_tokens",),
    "reasoning_effort": ("reasoning.effort", "output_config.effort"),
    "stop": ("stop_sequences",),
}
WEB_PAGE = _any_of(r"^<(!doctype|html)")


def from_response(
    status: int, body: Any, headers: Mapping[str, str], params: tuple[str, ...] = ()
) -> Failure:
    """`params` names the parameters that were sent, to recognise a complaint about one."""
    error = _innermost(body)
    metadata = error.get("metadata")  # OpenRouter puts its provider's own words here
    upstream = metadata.get("raw", "") if isinstance(metadata, dict) else ""
    said = " ".join(f"{error.get('message') or error.get('detail') or error} {upstream}".split())
    words = f"{said} {error.get('code')} {error.get('type')} {error.get('details')}"
    message = f"HTTP {status}: {said[:MESSAGE_LENGTH]}"
    wait = _retry_after(headers, words)
    if status == 200 and str(error.get("code")).isdecimal():
        status = int(error["code"])
    parameter = next(
        (p for p in params if _mentions(f"{error.get('param') or ''} {said}", p)), None
    )

    def fatal(remedy: str) -> Failure:
        return Failure(Category.FATAL, message, remedy=remedy)

    if cause := cause_of(status, words) or (
        Cause.NO_CREDIT if status == 402 and not wait else None
    ):
        return _of_cause(cause, message, wait)
    if status in (400, 401, 403) and ACCOUNT_BLOCKED.search(said):
        return fatal("Ask the provider about the account, then run again.")
    if wait > LONGEST_WAIT:
        return fatal(f"The endpoint asks for a wait of {wait / 60:.0f} minutes. Run again then.")
    if headers.get("x-should-retry") == "false" and (status in (408, 409, 429) or status >= 500):
        refusal = fatal("The provider says that trying again will not help. Check the account.")
        return refusal if status == 429 else Failure(Category.REFUSED, message)
    if status in (402, 429, 503, 529):
        return Failure(Category.BUSY if status >= 500 else Category.RATE_LIMITED, message, wait)
    if status in (408, 409, 425) or status >= 500:
        too_long = re.search("context[_ ](length|size)", words)
        return Failure(Category.SAMPLE if too_long else Category.TRANSIENT, message, wait)
    if 300 <= status < 400:
        return fatal("Set `base_url` to the address that it redirects to.")
    if NO_HEADER.search(said):
        return fatal("Add the header that it names under the model's `headers`.")
    if status != 401 and (status == 413 or _is_samples_own(words, parameter)):
        return Failure(Category.SAMPLE, message)
    if status in (401, 403) or BAD_KEY.search(words):
        return fatal("Check the key in the variable that `api_key_env` names.")
    if status in (404, 405) or NO_MODEL.search(words) or (status == 200 and WEB_PAGE.match(said)):
        return fatal("Check `model`, and that `base_url` ends as the provider says (often /v1).")
    if parameter or BAD_PARAMETER.search(words):
        refusal = fatal(_parameter_remedy(parameter, f"{words} {error.get('param')}"))
        refusal.about_params = True
        refusal.is_vague = not parameter
        return refusal
    return Failure(Category.TRANSIENT if status == 200 else Category.REFUSED, message, wait)


def _mentions(words: str, parameter: str) -> bool:
    names = (parameter, *SENT_AS.get(parameter, ()))
    return any(re.search(rf"\b{re.escape(name)}\b", words) for name in names)


def _of_cause(cause: Cause, message: str, wait: float) -> Failure:
    if cause is Cause.RATE_LIMIT:
        return Failure(Category.RATE_LIMITED, message, wait)
    if cause is Cause.SAMPLES_OWN:
        return Failure(Category.SAMPLE, message, wait)
    failure = Failure(Category.FATAL, message, remedy=cause.value)
    failure.about_params = cause not in OF_EVERY_REQUEST
    return failure


def _is_samples_own(words: str, parameter: str | None) -> bool:
    """Whether the error blames the sample. A parameter may be at fault instead, as is a token limit
    that no prompt leaves room for."""
    too_high = LIMIT_TOO_HIGH.search(words)
    hopeless = too_high and int(too_high[1]) >= int(too_high[2])
    refused = parameter and BAD_PARAMETER.search(words)
    return bool(OWN_FAULT.search(words)) and not hopeless and not refused


def _parameter_remedy(name: str | None, words: str) -> str:
    other = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
    if name is None:
        return "If this is about the request, check `params` and that the model takes images."
    is_misnamed = BAD_PARAMETER.search(words) and not OUT_OF_RANGE.search(words)
    if name in other and is_misnamed and "max_output_tokens" not in words:
        return f"Set `token_limit_name: {other[name]}` for this model."
    if name.startswith("stream"):
        return "Set `stream: false` for this model."
    return f"Change `{name}` under `params`, or leave it out with `params: {{{name}: null}}`."


def _innermost(body: Any) -> dict[str, Any]:
    """The error object, whether flat, wrapped, in a list or mere text."""
    if isinstance(body, list) and body:
        return _innermost(body[0])
    if isinstance(body, dict):
        return _innermost(body["error"]) if body.get("error") else body
    return {"message": body}


def _retry_after(headers: Mapping[str, str], words: str) -> float:
    in_body = re.search(r"retryDelay\W+([\d.]+)s", words)
    for text, unit in (
        (headers.get("retry-after-ms"), 0.001),
        (headers.get("retry-after"), 1),
        (in_body and in_body[1], 1),
    ):
        if text:
            try:
                seconds = float(text) * unit
            except ValueError:
                date = email.utils.parsedate_tz(text)
                seconds = (
                    email.utils.mktime_tz(date) - time.time() if date and date[0] <= 9999 else 0
                )
            return max(0.0, seconds) if math.isfinite(seconds) else 0
    return 0
