"""The output of an OpenAI batch, whose `custom_id` is the sample's id."""

from benchtrail.data.rows import Row
from benchtrail.harnesses import base
from benchtrail.harnesses.base import Harness, Imported
from benchtrail.inference.failures import Failure
from benchtrail.inference.protocols import reader_at
from benchtrail.inference.replies import Completion


def _read(row: Row) -> Imported:
    found = Imported(row.place, Completion(""), row.text("custom_id"))
    response = row.get("response")
    body = (response or {}).get("body") or {}
    if (error := row.get("error") or body.get("error")) or str(response["status_code"]) != "200":
        words = error.get("message") if isinstance(error, dict) else error
        found.error = base.failure(words or f"status {response['status_code']}")
        return found
    try:
        api = reader_at("/responses" if "output" in body else "/chat/completions")
        reply = Completion.of(api.read(body | {"usage": None}).record())
    except Failure as failure:
        found.error = base.failure(failure)
    else:
        found.reply = Completion(
            reply.response, reply.reasoning, "length" if reply.truncated else None
        )
    return found


HARNESS = Harness("an OpenAI batch", ("custom_id", "response"), _read)
