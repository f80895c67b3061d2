"""What only the rules of 0.1.0 ask of `flow`. Under them, each cell's job sends for itself."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from benchtrail.errors import warn
from benchtrail.provenance import dag

if TYPE_CHECKING:
    from benchtrail.workflow.flow import Flow


class OldRules:
    @property
    def shard_done(self) -> str:
        return cast("Flow", self).in_run_folder("shards/{benchmark}/{model}/{shard}")

    def all_prompts(self) -> list[str]:
        return cast("Flow", self).every_cell(dag.RENDER.outputs["prompts"])

    def inputs(self, step: str, sharded: bool = True) -> Callable[[Any], list[str]]:
        flow = cast("Flow", self)
        if not flow.project.run.is_joined:
            _advise_upgrade()

        declared = {name: [*s.outputs.values()] for name, s in dag.STEPS[step].inputs.items()}
        files = flow.files(step, **declared)

        def of(cell: Any) -> list[str]:
            paths, due = (
                [path for each in files.values() for path in each(cell)],
                files["config"](cell),
            )
            job = flow.jobs.get(step, cell.get("benchmark", ""), cell.get("model", ""))
            if due and job.step.answers:
                paths += flow.if_a_key_is_missing(flow.keys_checked)
            if due and sharded and job.step is dag.INFER and job.settings.target:
                count = flow.project.config.models[job.model].shards
                paths += [
                    self.shard_done.format(**cell, shard=n) for n in range(count) if count > 1
                ]
            return paths

        return of


@cache
def _advise_upgrade() -> None:
    warn(
        "this workspace has rules from benchtrail 0.1.0. They still work, but the new ones keep an "
        "endpoint busy and start a server once. Run `benchtrail upgrade`."
    )
