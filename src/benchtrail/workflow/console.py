"""One view of the whole run: redrawn on a terminal, and a few plain lines in a log."""

import atexit
import sys
import threading
import time
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from benchtrail.core.errors import counted
from benchtrail.core.progress import FRAME_SECONDS, Activity, clock
from benchtrail.core.text import printable
from benchtrail.project import Project
from benchtrail.workflow.outlook import Outlook, money

FIRST_LINE_SECONDS, LONGEST_SILENCE = 15, 600  # in a log, each silence is twice the last
MOST_ROWS = 12


class RunConsole:
    """Jobs leave their messages with the run, and this prints them, so none tears the view."""

    def __init__(self, project: Project) -> None:
        self._project, self._run = project, project.run
        self._terminal = Console(stderr=True, highlight=False, markup=False)
        self._live = Live(console=self._terminal, auto_refresh=False, transient=True)
        self._began, self._silence = time.monotonic(), FIRST_LINE_SECONDS
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def open(self) -> None:
        self._run.open_console()
        if planned := self._run.planned():  # or else only the workspace's own rules run
            self.say(f"Running {counted(len(planned), 'job')}. Each has a log in logs/.")
        if sys.stderr.isatty() and self._terminal.is_interactive:
            self._live.start()
            self._terminal.show_cursor()  # a killed run could not give it back
        self._thread.start()
        atexit.register(self.close)

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def say(self, message: str) -> None:
        if self._live.is_started:
            text = Text(printable(message))
            text.highlight_regex(r"(?m)^warning:", "yellow")
            self._terminal.print(text, soft_wrap=True)
        else:
            print(printable(message), file=sys.stderr, flush=True)

    def _watch(self) -> None:
        line_due: float = self._silence
        with suppress(OSError):  # the terminal is gone
            while not self._closing.wait(FRAME_SECONDS) and self._run.is_alive():
                self._relay()
                if self._live.is_started:
                    self._live.update(self._view(Outlook.of(self._project)), refresh=True)
                elif self.seconds >= line_due:
                    self._silence = min(2 * self._silence, LONGEST_SILENCE)
                    line_due = self.seconds + self._silence
                    self.say(self._line(Outlook.of(self._project)))
            self._live.stop()
            self._relay()

    def _relay(self) -> None:
        for message in self._run.new_messages():
            self.say(message)

    def _line(self, outlook: Outlook) -> str:
        going = [
            f"{a.label}: {a.trouble or a.counts}" for a in outlook.going if a.trouble or not a.model
        ]
        return "; ".join([f"[{clock(self.seconds)}] {', '.join(outlook.phrases())}", *going[:3]])

    def _view(self, outlook: Outlook) -> Group:
        going, most = outlook.going, max(1, min(MOST_ROWS, self._terminal.height - 5))
        head = Text.assemble((clock(self.seconds), "bold"), "  ", " · ".join(outlook.phrases()))
        head.truncate(self._terminal.width, overflow="ellipsis")
        rows = Table.grid(padding=(0, 2))
        rows.add_column(no_wrap=True, max_width=self._terminal.width // 3)
        rows.add_column()
        rows.add_column(no_wrap=True, justify="right")
        for activity in going[:most]:
            bar = ProgressBar(
                activity.total, activity.done, self._terminal.width // 5, complete_style="cyan"
            )
            rows.add_row(
                Text(f"  {printable(activity.label)}"), bar, activity.counts, _remark(activity)
            )
        more = len(going[most:]) + (outlook.waiting if outlook.asking else 0)
        return Group("", head, rows, *([Text(f"  and {more} more to come", "dim")] if more else []))


def _remark(activity: Activity) -> Text:
    if activity.trouble:
        return Text(activity.trouble, "red" if activity.ended else "yellow")
    left, cost = activity.seconds_left, activity.cost
    said = [] if left is None else [f"{clock(left)} left"]
    said += [] if cost is None else [f"cost {money(cost)}"]
    return Text(", ".join(said), "dim")
