"""benchtrail trace"""

from argparse import Namespace

from benchtrail.cli import output, results
from benchtrail.views.trace import Trace


def main(given: Namespace) -> int:
    leaderboard = results.opened(given)
    entry = leaderboard.entry(given.benchmark, given.model)
    trace = Trace(leaderboard.snapshot, entry, given.task, given.metric, given.sample)
    if given.json:
        output.say_json(trace.record())
    else:
        output.say(*trace.lines())
    return 0
