"""Which files of a source hold the table."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator

from benchtrail.benchmarks.custom.settings import TABLES
from benchtrail.data.release import Doubt, Release, inside
from benchtrail.data.rows import Fault

SHARD = re.compile(r"(.*)-\d+-of-(\d+)(?:-[0-9a-f]+)?(\.\w+)")
# An editor's lock, and what the datasets library writes beside a table.
NOT_A_TABLE = re.compile(r"~\$|(?:^|/)(?:dataset_infos?|dataset_dict|state)\.json$")


def tables(release: Release, patterns: list[str] | None) -> list[str]:
    found = (
        [name for p in patterns for name in _matching(release, p)] if patterns else _only(release)
    )
    names = list(dict.fromkeys(found))
    release.doubts += (Doubt("some_shards", words) for words in _lacking_shards(release, names))
    return names


def _matching(release: Release, written: str) -> list[str]:
    pattern = inside(written)
    if not re.search(r"[*?\[]", pattern) or release.source.matching(glob.escape(pattern)):
        return [pattern]
    if found := [name for name in release.find(pattern) if not NOT_A_TABLE.search(name)]:
        return found
    held = ", ".join(_any_table(release)[:10]) or "no table"
    raise Fault(
        f"{release.shown(pattern)} matches no file. Correct `file`; the source holds {held}."
    )


def _only(release: Release) -> list[str]:
    """The source's one table, which may be in shards."""
    found = _any_table(release)
    if len({SHARD.sub(r"\1\2\3", name) for name in found}) != 1:
        held = ", ".join(found[:10]) or "no table"
        raise Fault(f"{release.shown('')} holds {held}. Name the questions' table with `file`.")
    return found


def _any_table(release: Release) -> list[str]:
    """JSON comes last, since it is as often something else."""
    in_any_case = ["".join(f"[{c}{c.upper()}]" for c in end) for end in (*TABLES, ".json")]
    for endings in (TABLES, in_any_case[:-1], in_any_case[-1:]):
        found = (name for ending in endings for name in release.find(f"*{ending}"))
        if names := [name for name in found if not NOT_A_TABLE.search(name)]:
            return names
    return []


def _lacking_shards(release: Release, names: list[str]) -> Iterator[str]:
    sets = defaultdict(list)
    for shard in filter(None, map(SHARD.fullmatch, names)):
        sets[shard.groups()].append(shard[0])
    for name in (name for name in names[:1] if re.search(r"(?:^|/)\d{4}\.parquet$", name)):
        pattern = f"{glob.escape(name[:-12])}[0-9][0-9][0-9][0-9].parquet"
        if {*release.find(pattern)} - {*names}:
            remedy = f'For them all, set `file: "{name[:-12]}*.parquet"`.'
            yield f"{release.shown(name)} has further shards. {remedy}"
    for (stem, total, suffix), read in sets.items():
        if len(read) < int(total):
            yield (
                f"{release.shown(read[0])}: only {len(read)} of {int(total)} shards are read. For "
                f'them all, have each in the source and set `file: "{stem}-*-of-{total}*{suffix}"`.'
            )
