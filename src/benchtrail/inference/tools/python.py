"""The tool `python`, whose variables last for the episode."""

from functools import partial
from typing import TYPE_CHECKING

from benchtrail.core.records import Record
from benchtrail.inference.answers import Answers
from benchtrail.inference.programs.program import Launcher
from benchtrail.inference.replies import ToolResult, Turn
from benchtrail.inference.tools.tool import Call, Tool, schema
from benchtrail.inference.work import Execution, Host

if TYPE_CHECKING:
    from benchtrail.inference.programs.kernel import Kernel

NAME = "python"
VERSION = 1  # results are journalled: raise this when one changes
FEWEST_KEPT = 32  # idle kernels, of which a batch's round would leave one for each sample
SCHEMA = schema(
    NAME,
    "Run Python code. Variables last from one call to the next. `images` is a list of the "
    "question's images, as Pillow images. You get back what the code prints, each figure that it "
    "shows, and each image that it passes to the built-in `display`. There is no network.",
    code={"type": "string", "description": "The code to run."},
)


class Python(Tool):
    def __init__(self, described: Record, limits: Record, launcher: Launcher | None) -> None:
        self._described, self._limits, self._launcher = described, limits, launcher
        self._idle: dict[str, Kernel] = {}  # by the key of its last result

    def schema(self, answers: Answers) -> Record:
        return self._described

    def result(self, call: Call, answers: Answers) -> Turn:
        if not isinstance(call.arguments.get("code"), str):
            return call.refused(answers, "'code' must be a string.")
        key = call.key([self._limits, VERSION])
        return Turn(key, answers.need(Execution(key, partial(self._run, call, key)), ToolResult))

    def end(self, results: list[Turn]) -> None:
        for key in self._idle.keys() & _cells(results).keys():
            self._idle.pop(key).close()

    async def _run(self, call: Call, key: str, host: Host) -> None:
        """Where the episode's kernel is gone, as after an interruption, its earlier code is run
        again to bring the variables back. The results of that code stay as they are stored."""
        from benchtrail.inference.programs.kernel import Kernel

        assert self._launcher
        cells = _cells(call.earlier)
        if not (kernel := self._idle.pop(next(reversed(cells), ""), None)):
            kernel = await Kernel.start(self._launcher, call.images[call.own], host)
            for cell in (cell for cell in cells.values() if not cell.output["stopped"]):
                await kernel.run(cell.arguments["code"], host)
        output = await kernel.run(call.arguments["code"], host)
        host.journal.add(key, call.result(output).record())
        if kernel.is_alive:
            self._idle[key] = kernel
        if len(self._idle) > max(FEWEST_KEPT, 2 * self._launcher.model.concurrency):
            self._idle.pop(next(iter(self._idle))).close()


def _cells(results: list[Turn]) -> dict[str, ToolResult]:
    """The code that was run, by its result's key."""
    own = ((turn.key, turn.answer) for turn in results if isinstance(turn.answer, ToolResult))
    return {key: result for key, result in own if "stopped" in result.output}
