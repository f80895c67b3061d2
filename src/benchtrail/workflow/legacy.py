"""What only the rules of 0.1.0 ask of `flow`. Under them, each cell's job sends for itself."""

from typing import Any

from benchtrail.errors import warn
from benchtrail.provenance import dag
from benchtrail.workflow.rules import Files, Rules

ADVICE = (
    "this workspace has rules from benchtrail 0.1.0. They still work, but the new ones keep an "
    "endpoint busy and start a server once. Run `benchtrail upgrade`, and merge any file that it "
    "keeps because you edited it."
)


class RulesOfAnyRelease(Rules):
    _has_advised = False

    @property
    def shard_done(self) -> str:
        return self.in_run_folder("shards/{benchmark}/{model}/{shard}")

    def all_prompts(self) -> list[str]:
        return self.every_cell(dag.RENDER.outputs["prompts"])

    def inputs(self, step: str, sharded: bool = True) -> Files:
        if self._snakemake.is_main_process and not self._has_advised:
            self._has_advised = True
            warn(ADVICE)
        declared = {name: [*s.outputs.values()] for name, s in dag.STEPS[step].inputs.items()}

        def of(cell: Any) -> list[str]:
            paths = [path for each in self.files(step, **declared).values() for path in each(cell)]
            if (job := self._job(step, cell)) in self._due and job.step.answers:
                paths += self.if_a_key_is_missing(self.keys_checked)
                shards = self.project.config.models[job.model].shards
                if sharded and shards > 1 and job.step is dag.INFER and job.settings.target:
                    paths += [self.shard_done.format(**cell, shard=n) for n in range(shards)]
            return paths

        return of
