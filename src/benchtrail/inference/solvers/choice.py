"""Which solver a cell's samples get."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.programs.code import Versions
from benchtrail.inference.programs.program import Launcher, Program
from benchtrail.inference.solvers.agent import Agent
from benchtrail.inference.solvers.base import Asker, OneReply, Solver
from benchtrail.inference.solvers.tool_loop import ToolLoop
from benchtrail.inference.tools.of_benchmark import BenchmarkKit, RunTool
from benchtrail.inference.tools.toolset import ModelKit, Toolset

NewSolver = Callable[[RenderedPrompt, int], Solver]  # of a prompt and a repeat


class Means(NamedTuple):
    """For running code. A replay runs none, and needs only the keys of the user's that counts."""

    versions: Iterable[str]
    run_tool: RunTool = lambda *_: {}
    launcher: Launcher | None = None


def choose(asker: Asker, program: Program | None, tools: Toolset | None, means: Means) -> NewSolver:
    versions_of = partial(Versions, keys=list(means.versions), launcher=means.launcher)
    if program:
        return partial(Agent, asker, code=versions_of(program))
    if tools:
        kit = partial(ModelKit, asker, tools, tools.tools(versions_of, means.launcher))
        return partial(ToolLoop, asker, kit=kit)

    def as_prompted(prompt: RenderedPrompt, repeat: int) -> Solver:
        if not prompt.tools:
            return OneReply(asker, prompt, repeat)
        own = partial(BenchmarkKit, asker, means.run_tool, prompt.tools)
        return ToolLoop(asker, prompt, repeat, own)

    return as_prompted
