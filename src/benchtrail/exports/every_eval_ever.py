"""A cell in the schema of Every Eval Ever, version 0.3.0."""

import re
import uuid
from collections.abc import Iterator

from benchtrail import __version__, records
from benchtrail.benchmarks import derived
from benchtrail.benchmarks.base import metric_of
from benchtrail.provenance import dag
from benchtrail.records import Record, finite
from benchtrail.report import samples
from benchtrail.report.cell import Cell
from benchtrail.report.figure import ALL, FigureId

SCHEMA = "0.3.0"
UNKNOWN = "unknown"


def files(
    cell: Cell, organization: str, developer: str | None, made: int, publish: bool
) -> dict[str, bytes]:
    """By path. The same results get the same names. With `publish`, there is no file of samples."""
    owner, _, name = cell.public_name.rpartition("/")
    parts = [cell.benchmark, owner or developer or UNKNOWN, name]
    folder = "/".join(re.sub(r"[^\w.-]+|^\.", "_", part, flags=re.ASCII) for part in parts)
    digest = records.digest([cell.benchmark, cell.model, cell.digest])
    stem = f"data/{folder}/{uuid.UUID(digest[:32], version=4)}"
    model_id = "/".join(folder.split("/")[1:])
    evaluation_id, is_served = f"{folder}/{cell.digest}", cell.settings(dag.INFER).target
    deployment = (
        "self_deployed" if is_served and is_served.endpoint.startswith("command") else UNKNOWN
    )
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
            "name": cell.label if cell.shown.label else name,
            "id": model_id,
            "additional_details": {"deployment_type": deployment, "model_availability": UNKNOWN},
        },
        "evaluation_results": [_result(cell, w) for w in cell.figures if w.slice == ALL],
    }
    if publish:
        return {f"{stem}.json": records.pretty(whole)}
    whole["detailed_evaluation_results"] = {"format": "jsonl", "file_path": f"{stem}_samples.jsonl"}
    head = {"schema_version": SCHEMA, "evaluation_id": evaluation_id, "model_id": model_id}
    lines = b"".join(records.encode(head | sample) + b"\n" for sample in _samples(cell))
    return {f"{stem}.json": records.pretty(whole), f"{stem}_samples.jsonl": lines}


def _result(cell: Cell, figure_id: FigureId) -> Record:
    (task, _, name), figure = figure_id, cell.figures[figure_id]
    metric, source = metric_of(cell.kind, name), derived.source_of(name, cell.kind.headline)
    config: Record = {"metric_name": name, "lower_is_better": not metric.higher_is_better}
    if bounds := metric.range or (metric.aggregation == "share" and (0, 1)):
        least, most = (metric.scale * bound for bound in bounds)
        config |= {"score_type": "continuous", "min_score": least, "max_score": most}
    uncertainty: Record = {"num_samples": figure.n}
    if None not in (ends := (finite(figure.low), finite(figure.high))):
        interval = {"lower": ends[0], "upper": ends[1], "confidence_level": 0.95}
        uncertainty["confidence_interval"] = interval
    details = {
        "data": cell.data(task),
        "protocol": cell.protocol(task, source),
        "receipt": cell.digest,
    }
    return {
        "evaluation_name": _name(cell, task, name),
        "source_data": _data(cell),
        "metric_config": config,
        "score_details": {
            "score": round(figure.value, 4),
            "uncertainty": uncertainty,
            "details": details,
        },
    }


def _name(cell: Cell, task: str, metric: str) -> str:
    return f"{cell.benchmark}/{task}" + ("" if metric == cell.kind.headline else f"/{metric}")


def _data(cell: Cell) -> Record:
    if repo := cell.settings(dag.DOWNLOAD).repo:
        return {"dataset_name": cell.benchmark, "source_type": "hf_dataset", "hf_repo": repo}
    drawn = " (benchtrail's drawn sample, not the benchmark)" if cell.is_sample else ""
    return {"dataset_name": cell.benchmark + drawn, "source_type": "other"}


def _samples(cell: Cell) -> Iterator[Record]:
    is_repeated = cell.settings(dag.INFER).repeats > 1
    for row in samples.frame([cell]).iter_rows(named=True):
        attribution = {
            "turn_idx": 0,
            "source": "output.raw",
            "extracted_value": row["extracted"] or "",
            "extraction_method": "benchtrail",
            "is_terminal": True,
        }
        yield {
            "evaluation_name": _name(cell, row["task"], cell.kind.headline),
            "sample_id": row["sample_id"] + (f"#{row['repeat']}" if is_repeated else ""),
            "interaction_type": "single_turn",
            "input": {"raw": row["question"], "reference": [row["reference"]]},
            "output": {"raw": [row["response"] or ""]},
            "answer_attribution": [attribution],
            "evaluation": {"score": row["score"], "is_correct": row["score"] == 1},
            "metadata": {"status": row["status"]},
        }
