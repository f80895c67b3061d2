"""Which weights and which code a user's programs have here, against what a job was made with."""

import json
from collections.abc import Iterator
from functools import lru_cache

from benchtrail.core.hashing import Hashes
from benchtrail.inference import weights
from benchtrail.inference.journal import Journal
from benchtrail.inference.programs.code import Code, Comparison, HashOf
from benchtrail.inference.programs.program import Launcher, Program
from benchtrail.project import Project
from benchtrail.provenance import receipts

TOPIC = "programs"


@lru_cache(maxsize=256)
def launcher(project: Project, model: str) -> Launcher:
    return Launcher(project.workspace, project.config, model)


@lru_cache(maxsize=256)
def of_model(project: Project, model: str) -> Program | None:
    """Its agent or adapter. Where weights are absent, or lack their tensors, the receipts tell."""
    entry = project.config.models[model]
    if not (written := entry.python or entry.adapter):
        return None
    if settled := project.run.noted(TOPIC, model):
        return Program.of(json.loads(settled))
    program = Program.from_config("agent" if entry.python else "adapter", written, entry.args)
    here = launcher(project, model).weights_in_args()
    program.tensors = sorted(name for name, path in here.items() if weights.holds_tensors(path))
    if earlier := next(_stored(project, model, program), None):
        gone = {*earlier.weights} - {*here} | {*earlier.tensors} - {*program.tensors}
        program.weights = {name: earlier.weights[name] for name in gone}
        program.tensors = sorted({*program.tensors, *gone.intersection(earlier.tensors)})
    for name in here.keys() - program.weights.keys():
        program.weights[name] = weights.of_path(here[name], project.workspace)
    program.weights = dict(sorted(program.weights.items()))
    return program


def share_with_jobs(project: Project) -> None:
    """A run finds the weights once, for all its jobs."""
    for model in project.config.models:
        if program := of_model(project, model):
            project.run.note(TOPIC, model, json.dumps(program.record()))


def present(project: Project, model: str, program: Program, earlier: dict[str, Code]) -> list[str]:
    """The keys of its versions that are what this machine has. A job's `earlier` ones come first,
    and stand alone where the program is not here."""
    own, hashes = launcher(project, model), Hashes(project.workspace)
    comparison = Comparison(program, own, hashes, surveys=True)
    journal = Journal(project.workspace)
    known = {key: Code.of(journal.get(key) or {}) for key in journal.keys(program.partition)}
    found = [key for key in known if not any(comparison.changes(known[key]))]
    others = (key for key in found if key not in earlier and comparison.is_here(known[key]))
    return [*(key for key in earlier if key in found), *sorted(others)]


def changes(
    project: Project, model: str, program: Program, made: dict[str, Code], hash_of: HashOf | None
) -> list[str]:
    """The files and packages that differ from those versions'. With `hash_of`, as for an audit, no
    process is started, and packages are not compared."""
    own = launcher(project, model)
    if not own.written(program):
        return []
    comparison = Comparison(program, own, hash_of or Hashes(project.workspace), not hash_of)
    versions = (code for key, code in made.items() if key.startswith(program.partition))
    return list(dict.fromkeys(name for code in versions for name in comparison.changes(code)))


def _stored(project: Project, model: str, program: Program) -> Iterator[Program]:
    """As the receipts have it: the model's own first, and then any, as after a rename."""
    names = [name for name in receipts.stored(project.workspace) if name.startswith("infer/")]
    for name in sorted(names, key=lambda name: not name.endswith(f"/{model}")):
        receipt = receipts.read(project.workspace, name)
        if receipt and receipt.settings.get("program", {}).get("named") == program.named:
            yield Program.of(receipt.settings["program"])
