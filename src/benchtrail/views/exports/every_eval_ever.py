"""A cell in the schema of Every Eval Ever, version 0.3.0."""

import re
import uuid
from collections.abc import Iterator

from benchtrail import __version__
from benchtrail.benchmarks.custom import references
from benchtrail.benchmarks.custom.table import TableBenchmark
from benchtrail.core import records
from benchtrail.core.records import Record, finite
from benchtrail.core.text import is_local_path
from benchtrail.provenance import dag
from benchtrail.results.cell import Cell
from benchtrail.results.numbers import ALL, NumberId

SCHEMA = "0.3.0"
UNKNOWN = "unknown"


def files(cell: Cell, organization: str, developer: str | None, made: int) -> dict[str, bytes]:
    """By path. The same results get the same names. Withheld samples have no file."""
    target = cell.trail.settings(dag.INFER).target
    known_as = target.model if target and not is_local_path(target.model) else cell.model
    owner, _, name = known_as.rpartition("/")
    parts = [cell.benchmark, owner or developer or UNKNOWN, name]
    folder = "/".join(re.sub(r"[^\w.-]+|^\.", "_", part, flags=re.ASCII) for part in parts)
    digest = records.digest([cell.benchmark, cell.model, cell.digest])
    stem = f"data/{folder}/{uuid.UUID(digest[:32], version=4)}"
    model_id = "/".join(folder.split("/")[1:])
    evaluation_id = f"{folder}/{cell.digest}"
    deployment = "self_deployed" if target and target.endpoint.startswith("command") else UNKNOWN
    whole: Record = {
        "schema_version": SCHEMA,
        "evaluation_id": evaluation_id,
        "retrieved_timestamp": str(made),
        "eval_library": {"name": "benchtrail", "version": __version__},
        "source_metadata": {
            "source_type": "evaluation_run",
            "source_organization_name": organization,
            "evaluator_relationship": "other",
        },
        "model_info": {
            "name": cell.label if cell.settings.label else name,
            "id": model_id,
            "additional_details": {"deployment_type": deployment, "model_availability": UNKNOWN},
        },
        "evaluation_results": [_result(cell, w) for w in cell.numbers if w.slice == ALL],
    }
    if cell.trail.withholds:
        return {f"{stem}.json": records.pretty(whole)}
    whole["detailed_evaluation_results"] = {"format": "jsonl", "file_path": f"{stem}_samples.jsonl"}
    head = {"schema_version": SCHEMA, "evaluation_id": evaluation_id, "model_id": model_id}
    lines = b"".join(records.encode(head | sample) + b"\n" for sample in _samples(cell))
    return {f"{stem}.json": records.pretty(whole), f"{stem}_samples.jsonl": lines}


def _result(cell: Cell, number_id: NumberId) -> Record:
    task, _, name = number_id
    number, metric = cell.numbers[number_id], cell.metric(name)
    config: Record = {"metric_name": name, "lower_is_better": not metric.higher_is_better}
    if bounds := metric.range or (metric.aggregation == "share" and (0, 1)):
        least, most = (metric.scale * bound for bound in bounds)
        config |= {"score_type": "continuous", "min_score": least, "max_score": most}
    uncertainty: Record = {"num_samples": number.n}
    if None not in (ends := (finite(number.low), finite(number.high))):
        interval = {"lower": ends[0], "upper": ends[1], "confidence_level": 0.95}
        uncertainty["confidence_interval"] = interval
    details = {
        "data": cell.data(task),
        "protocol": cell.protocol(number_id),
        "receipt": cell.digest,
    }
    return {
        "evaluation_name": _name(cell, task, name),
        "source_data": _data(cell),
        "metric_config": config,
        "score_details": {
            "score": round(number.value, 4),
            "uncertainty": uncertainty,
            "details": details,
        },
    }


def _name(cell: Cell, task: str, metric: str) -> str:
    return f"{cell.benchmark}/{task}" + ("" if metric == cell.kind.headline else f"/{metric}")


def _data(cell: Cell) -> Record:
    if repo := cell.trail.settings(dag.DOWNLOAD).repo:
        return {"dataset_name": cell.benchmark, "source_type": "hf_dataset", "hf_repo": repo}
    drawn = " (benchtrail's drawn sample, not the benchmark)" if cell.trail.is_sample else ""
    return {"dataset_name": cell.benchmark + drawn, "source_type": "other"}


def _references(cell: Cell, stored: str) -> list[str]:
    return references.each(stored) if issubclass(cell.kind, TableBenchmark) else [stored]


def _samples(cell: Cell) -> Iterator[Record]:
    for line, texts in ((row.scored, texts) for row in cell.trail.rows if (texts := row.texts)):
        attribution = {
            "turn_idx": 0,
            "source": "output.raw",
            "extracted_value": "" if line.extracted is None else str(line.extracted),
            "extraction_method": "benchtrail",
            "is_terminal": True,
        }
        yield {
            "evaluation_name": _name(cell, line.task, cell.kind.headline),
            "sample_id": f"{line.sample_id}{f'#{line.repeat}' if cell.trail.repeats > 1 else ''}",
            "interaction_type": "single_turn",
            "input": {"raw": texts.question, "reference": _references(cell, texts.reference)},
            "output": {"raw": [texts.response.reply.response]},
            "answer_attribution": [attribution],
            "evaluation": {"score": line.score, "is_correct": line.score == 1},
            "metadata": {"status": line.status},
        }
