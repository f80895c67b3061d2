"""Takes keys, private addresses and local paths out of what goes into a bundle."""

import os
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from benchtrail.config.providers import PRESETS
from benchtrail.config.schema import is_loopback
from benchtrail.core import records
from benchtrail.core.text import markdown
from benchtrail.inference import keys
from benchtrail.project import Project

ADDRESS = "withheld.invalid"
SHORTEST_KEY = 8
# Local servers report a path on their disk as the model's name.
SERVED_PATH = re.compile(rb'("served_model":")/(?:[^"\\/]*/)+(?=[^"\\/]+/?")')


class Redactor:
    """It knows what the config names. A path keeps its last part, so a model keeps its name."""

    def __init__(self, project: Project) -> None:
        root = project.workspace.root.absolute()
        public = {p.get("base_url") for p in PRESETS.values()}
        paths = {str(root), str(root.resolve()), *_paths(project.values)}
        found = {path: PurePath(path).name for path in paths if len(PurePath(path).parts) > 2}
        for entry in (*project.config.models.values(), *project.config.judges.values()):
            key = keys.api_key(entry)
            if len(key) >= SHORTEST_KEY:
                found[key] = keys.HIDDEN
            found |= dict.fromkeys(keys.Secrets(entry).in_replies, keys.HIDDEN)
            if (url := entry.base_url) and (url not in public or is_loopback(url)):
                found[url], parts = ADDRESS, urlsplit(url)
                names = [parts.netloc] if is_loopback(url) else [parts.netloc, parts.hostname or ""]
                found |= {name: ADDRESS for name in names if re.search("[.:]", name)}
        spellings = (str, markdown, lambda text: records.encode(text).decode()[1:-1])
        self._swaps = {
            records.utf8(spell(old)): records.utf8(spell(new))
            for old, new in found.items()
            for spell in spellings
        }
        longest_first = sorted(self._swaps, key=len, reverse=True)
        self._private = re.compile(b"|".join(map(re.escape, longest_first)) or b"(?!)")

    def __call__(self, content: bytes) -> bytes:
        if any(private in content for private in self._swaps):  # far quicker than the pattern
            content = self._private.sub(lambda found: self._swaps[found[0]], content)
        return SERVED_PATH.sub(rb"\1", content) if b'"served_model":"/' in content else content


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _paths(inner)
    elif isinstance(value, str) and value.startswith(("/", "~/")) and "\n" not in value:
        yield from (value.rstrip("/"), os.path.expanduser(value).rstrip("/"))
