"""A user's Python, by what it was stored to have done. Only a sending job ever runs it."""

from contextlib import suppress

from benchtrail.core import records
from benchtrail.inference import messages, requests
from benchtrail.inference.answers import Unanswered
from benchtrail.inference.messages import RenderedPrompt
from benchtrail.inference.programs.code import Versions
from benchtrail.inference.replies import Response, Solved, Turn
from benchtrail.inference.solvers.base import Asker, Solver
from benchtrail.inference.work import Execution, Host


class Agent(Solver):
    def __init__(self, asker: Asker, prompt: RenderedPrompt, repeat: int, code: Versions) -> None:
        super().__init__(asker, prompt, repeat)
        self.code, self.sent, target = code, self.opening, asker.requests.target
        who = [target.identity, code.program.identity]
        sample = [prompt.task, prompt.sample_id, self.turn, messages.identity(self.opening)]
        settings = [target.params, asker.requests.image_limits]
        self.key = requests.key(who, [sample, settings])  # whatever the version

    def key_under(self, version: str) -> str:
        return f"{self.key.partition('-')[0]}-{records.digest(self.key + version)}"

    def run(self) -> Response:
        for version in self.code.keys:
            with suppress(Unanswered):
                if line := self._stored(version):
                    return line
        raise Unanswered(Execution(self.key, self._attempt))

    def _stored(self, version: str) -> Response | None:
        """None unless its calls still have the replies that it went by."""
        answers, key = self.asker.answers, self.key_under(version)
        solved = answers.need(Execution(key, self._attempt), Solved)
        run, turns, rules = solved.run, [], set[str]()
        most = self.code.program.most_calls
        if most and len(run.calls) > most:
            return None
        for call, said in run.requests():
            form, reply = self.asker.reply(self.asker.requests.chat(said, call.turn, call.params))
            if reply.digest != call.reply:
                return None
            turns.append(Turn(form.key, reply))
            rules.update(form.image_rules)
        error = answers.failure(run.failed) if run.failed else None
        if run.failed and (error is None or answers.store.get(run.failed)):
            return None
        line = self.line(key, solved.reply, error)
        line.turns, line.run, line.image_rules = turns, run, sorted(rules) or None
        line.code = self.code.stored(version, answers)
        return line

    async def _attempt(self, host: Host) -> None:
        from benchtrail.inference.agents.attempt import Attempt  # late, since it needs aiohttp

        await Attempt(self, host).run()
