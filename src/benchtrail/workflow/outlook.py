"""How far a run has come, from the notes that its jobs leave."""

from dataclasses import dataclass
from typing import Self

from benchtrail.config.schema import Role
from benchtrail.core import progress
from benchtrail.core.errors import counted
from benchtrail.core.progress import Activity, clock
from benchtrail.project import Project
from benchtrail.provenance import dag


@dataclass
class Outlook:
    jobs: int
    jobs_done: int
    jobs_failed: int
    activities: list[Activity]
    waiting: int  # models and judges that have yet to be asked

    @classmethod
    def of(cls, project: Project) -> Self:
        run, found = project.run, progress.activities(project.run)
        planned, done, failed = run.planned(), run.done(), run.failures().keys()
        coming, asked = planned - done - failed, set[str]()
        for cell in project.cells:
            for role, (name, entry) in project.asked(*cell).items():
                step = dag.INFER if role is Role.MODEL else dag.JUDGE
                if step.job_name(*cell) in coming and entry.predictions is None:
                    asked.add(name)
        waiting = asked - {activity.model for activity in found}
        return cls(len(planned), len(done), len(planned & failed), found, len(waiting))

    @property
    def asking(self) -> list[Activity]:
        return [activity for activity in self.activities if activity.model]

    @property
    def going(self) -> list[Activity]:
        """Those in trouble come first. One that was given up stays in view."""
        shown = (a for a in self.activities if not a.ended or a.trouble)
        return sorted(shown, key=lambda activity: not activity.trouble)

    @property
    def cost(self) -> float | None:
        """Of this run's requests, where prices are known."""
        known = [activity.cost for activity in self.asking if activity.cost is not None]
        return sum(known) if known else None

    @property
    def seconds_left(self) -> float | None:
        """For the requests that are under way."""
        known = (activity.seconds_left for activity in self.asking)
        return max((seconds for seconds in known if seconds is not None), default=None)

    def phrases(self) -> list[str]:
        """The most wanted first, since a narrow terminal cuts the rest off."""
        said = []
        if total := sum(activity.total for activity in self.asking):
            said.append(f"{sum(activity.done for activity in self.asking):,} of {total:,} answered")
        if left := self.seconds_left:
            unsure = any(not a.ended and (a.trouble or not a.done) for a in self.asking)
            said.append(f"{'over' if unsure or self.waiting else 'about'} {clock(left)} left")
        if self.cost is not None:
            said.append(f"cost {money(self.cost)}")
        failed = f", {self.jobs_failed} failed" if self.jobs_failed else ""
        return [*said, f"{self.jobs_done} of {counted(self.jobs, 'job')}{failed}"]


def money(cost: float) -> str:
    return f"{cost:,.2f}" if cost >= 0.1 or not cost else f"{cost:.4f}"
