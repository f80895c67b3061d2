"""A bundle's in-toto statement: the hash of every member, and how the bundle was made."""

import json

from benchtrail.core import records
from benchtrail.core.records import Record, Stored

NAME, SIGNATURE = "statement.json", "statement.json.sig"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:benchtrail:bundle:v1"


class Predicate(Stored, kw_only=True):
    benchtrail: str
    signed: bool
    withheld: bool
    tries: dict[str, int]  # by cell, as far as the maker's journal and history knew
    stand_ins: dict[str, str] = {}  # files with something taken out, and each original's hash
    unrepeatable: list[str] = []  # jobs that depend on what was taken out


class Statement(Stored):
    members: dict[str, str]  # their hashes
    predicate: Predicate

    def encode(self) -> bytes:
        subject = [
            {"name": n, "digest": {"sha256": sha}} for n, sha in sorted(self.members.items())
        ]
        predicate: Record = records.versioned(self.predicate)
        # The seal tells a damaged statement from a damaged member. It is no signature.
        predicate["seal"] = records.digest([subject, predicate])
        whole = {"_type": STATEMENT_TYPE, "subject": subject, "predicateType": PREDICATE_TYPE}
        return records.pretty(whole | {"predicate": predicate})


def decode(content: bytes) -> Statement | None:
    """None unless it is just as benchtrail wrote it."""
    try:
        whole = json.loads(content)
        stated = {name: value for name, value in whole["predicate"].items() if name != "seal"}
        if whole["predicate"]["seal"] == records.digest([whole["subject"], stated]):
            records.check_format(stated, NAME)
        members = {member["name"]: member["digest"]["sha256"] for member in whole["subject"]}
        statement = Statement.of({"members": members, "predicate": stated})
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return statement if statement.encode() == content else None
