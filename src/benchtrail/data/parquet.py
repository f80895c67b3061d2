"""Tables in Parquet, with pyarrow, which reads a page at a time where Polars loads a row group."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from benchtrail.core.errors import first_line
from benchtrail.core.records import Record
from benchtrail.data.rows import ClassLabel, Fault, Row, Rows, column_name

BATCH_BYTES = 4 << 20


def read(path: Path, shown: str) -> Rows:
    try:
        with path.open("rb") as file:
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = table.schema_arrow.names
            features = _features(table.schema_arrow)
            headers = [column_name(name) for name in names]
            size = max(1, table.metadata.num_rows * BATCH_BYTES // path.stat().st_size)
            batches = table.iter_batches(batch_size=size, use_threads=False)
            rows = (
                row
                for batch in batches
                for row in zip(*map(_cells, batch.columns, map(features.get, names)), strict=True)
            )
            for number, row in enumerate(rows, 1):
                yield Row(f"{shown}, row {number}", dict(zip(headers, row, strict=True)))
    except (pa.ArrowException, OSError) as error:
        cause = first_line(error)
        raise Fault(f"{shown} is not a whole Parquet file ({cause}). Fetch it again.") from None
    finally:
        pa.default_memory_pool().release_unused()


def _features(schema: Any) -> Record:
    """The columns' types, as the datasets library notes them."""
    with suppress(KeyError, TypeError, ValueError):
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    return {}


def _cells(column: Any, feature: Any) -> list[Any]:
    if column.type == pa.float32():  # else 0.1 becomes 0.10000000149
        column = column.cast(pa.string()).cast(pa.float64())
    cells = [None if isinstance(v, float) and math.isnan(v) else v for v in column.to_pylist()]
    return [_named(cell, feature) for cell in cells] if "ClassLabel" in str(feature) else cells


def _named(value: Any, feature: Any) -> Any:
    """The value with a name on each class label in it."""
    if isinstance(feature, list) and feature:
        feature = feature[0]
    if not isinstance(feature, dict):
        return value
    feature = feature["feature"] if "_type" in feature and "feature" in feature else feature
    if isinstance(value, list):
        return [_named(item, feature) for item in value]
    if isinstance(value, dict):
        return {key: _named(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, int) and feature.get("_type") == "ClassLabel":
        names = feature.get("names") or []
        return ClassLabel(value, str(names[value]) if 0 <= value < len(names) else "")
    return value
