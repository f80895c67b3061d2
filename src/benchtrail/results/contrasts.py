"""Several models' differences from one baseline, with their paired tests."""

from collections.abc import Iterable
from typing import NamedTuple

from benchtrail.results import stats
from benchtrail.results.entry import Entry
from benchtrail.results.leaderboard import Leaderboard
from benchtrail.results.numbers import NumberId
from benchtrail.results.ranking import Ranking


class Contrast(NamedTuple):
    difference: stats.Estimate  # on the samples that both have
    test: stats.Test


Contrasts = dict[tuple[Entry, NumberId], Contrast]


def against(leaderboard: Leaderboard, baseline: str, rankings: Iterable[Ranking]) -> Contrasts:
    """A reader may pick any of them, so Holm's correction allows for them all."""
    import numpy as np

    own = {e.benchmark: e for e in leaderboard.entries if e.model == baseline and e.is_whole}
    pairs = {
        (entry, ranking.number_id): paired
        for ranking in rankings
        if (base := own.get(ranking.benchmark)) and ranking.number_id in base.numbers
        for entry in ranking.entries
        if entry is not base and (paired := entry.against(base, ranking.number_id))
    }
    alone = [stats.p_among_many(np.array(paired.gaps)) for paired in pairs.values()]
    tests = map(stats.Test, alone, stats.holm(alone))
    return {key: Contrast(paired.difference, next(tests)) for key, paired in pairs.items()}
