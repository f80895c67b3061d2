"""Which weights and which code a user's programs have here, against what a job was made with."""

import json
from functools import lru_cache

from msgspec.structs import replace

from benchtrail.core.hashing import Hashes
from benchtrail.inference import weights
from benchtrail.inference.journal import Journal
from benchtrail.inference.programs.code import Code, Comparison, HashOf, journalled
from benchtrail.inference.programs.program import Launcher, Program
from benchtrail.project import Project
from benchtrail.provenance import receipts
from benchtrail.provenance.facts import InferFacts
from benchtrail.provenance.receipts import Receipt

SETTLED = "program"  # a topic of the run's notes


@lru_cache(maxsize=256)
def launcher(project: Project, model: str) -> Launcher:
    return Launcher(project.workspace, project.config, model)


@lru_cache(maxsize=256)
def of_model(project: Project, model: str) -> Program | None:
    """Its agent or adapter. Where weights are absent, or lack their tensors, the receipts tell. A
    folder that it writes to, and that holds no tensors, is its output and no part of it."""
    entry = project.config.models[model]
    if not (written := entry.python or entry.adapter):
        return None
    if settled := project.run.noted(SETTLED, model):
        return Program.of(json.loads(settled))
    program = Program.from_config("agent" if entry.python else "adapter", written, entry)
    here, stored = launcher(project, model).weights_in_args(), _stored(project, model, program)
    earlier = Program.of(stored.settings["program"]) if stored else program
    versions = journalled(program, Journal(project.workspace))
    versions |= InferFacts.of(stored.facts).code if stored else {}
    outputs = {name for code in versions.values() for name in code.outputs}
    found, tensors = {}, []
    for name in sorted(here.keys() | earlier.weights):
        has_tensors = name in here and weights.holds_tensors(here[name])
        if has_tensors or name in earlier.tensors:
            tensors.append(name)
        elif name in outputs:
            continue
        is_whole = name in here and has_tensors == (name in tensors)
        found[name] = (
            weights.of_path(here[name], project.workspace) if is_whole else earlier.weights[name]
        )
    return replace(program, weights=found, tensors=tensors)


def share_with_jobs(project: Project) -> None:
    """A run finds the weights once, for all its jobs."""
    for model in project.config.models:
        if program := of_model(project, model):
            project.run.note(SETTLED, model, json.dumps(program.record()))


def present(project: Project, model: str, program: Program, earlier: dict[str, Code]) -> list[str]:
    """The keys of its versions that are what this machine has. A job's `earlier` ones come first,
    and stand alone where the program is not here."""
    own, hashes = launcher(project, model), Hashes(project.workspace)
    comparison = Comparison(program, own, earlier, hashes, surveys=True)
    known = comparison.journalled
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
    comparison = Comparison(program, own, made, hash_of or Hashes(project.workspace), not hash_of)
    versions = (code for key, code in made.items() if key.startswith(program.partition))
    return list(dict.fromkeys(name for code in versions for name in comparison.changes(code)))


def _stored(project: Project, model: str, program: Program) -> Receipt | None:
    """A receipt of its replies: the model's own or else any, as after a rename."""
    names = [name for name in receipts.stored(project.workspace) if name.startswith("infer/")]
    for name in sorted(names, key=lambda name: not name.endswith(f"/{model}")):
        receipt = receipts.read(project.workspace, name)
        if receipt and receipt.settings.get("program", {}).get("named") == program.named:
            return receipt
    return None
