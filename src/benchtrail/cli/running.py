"""The commands that run a model: run and serve-local."""

from argparse import Namespace

from benchtrail.config.yaml_file import typed
from benchtrail.core.records import Record
from benchtrail.inference.local_model import serve
from benchtrail.workflow import one_line
from benchtrail.workflow.launch import RunFailed

PASSED_ON = (
    "model benchmark base_url provider api_key_env source limit dir name revision concurrency"
)


def run(given: Namespace) -> int:
    options: Record = {name: getattr(given, name) for name in PASSED_ON.split()}
    options["params"] = _values(given.param)
    try:
        one_line.evaluate(**options | _values(given.set))
    except RunFailed:
        return 1
    return 0


def _values(written: list[tuple[str, str]]) -> Record:
    return {name: None if text == "null" else typed(text) for name, text in written}


def serve_local(given: Namespace) -> int:
    serve(given.model, given.revision, given.port)
