"""Which models share an endpoint, and so one job that sends."""

from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import urlsplit

from benchtrail.config.schema import Model, is_loopback
from benchtrail.core import records
from benchtrail.inference.sending import ollama


def address(model: Model) -> str:
    """A digest that is the same for models at one address, or behind one `serve` command."""
    if not model.base_url:
        own = {"serve", "model", "revision", "api_key_env", "shards", "resources"}
        own |= set() if model.serve else {"python", "adapter", "args", "interpreter"}
        return records.digest(model.model_dump(include=own))[:8]
    where = urlsplit(model.base_url).port if is_loopback(model.base_url) else model.base_url
    return records.digest(where)[:8]


def grouped(entries: Mapping[str, Model]) -> dict[str, list[str]]:
    """The ids at each endpoint. An endpoint is called by the first of them."""
    groups = defaultdict(list)
    for name in sorted(entries):
        if entries[name].predictions is None:
            groups[address(entries[name])].append(name)
    return {names[0]: names for names in groups.values()}


def shards(model: Model) -> int:
    """Only a model that is loaded afresh for each gains by several jobs."""
    return model.shards if model.is_local else 1


def swaps_weights(model: Model) -> bool:
    if model.swaps_weights is None:
        return ollama.serves(model)
    return model.swaps_weights
