"""A user's Python, by what it was stored to have done. Only a sending job ever runs it."""

import itertools
from contextlib import suppress

from benchtrail.core import records
from benchtrail.inference import messages, requests
from benchtrail.inference.answers import ProgramFailed, Unanswered
from benchtrail.inference.journal import partition_of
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
        self._key = requests.key(who, [sample, settings])  # whatever the version

    def run(self) -> Response:
        for version, has_failed in itertools.product(self.code.keys, (False, True)):
            with suppress(Unanswered):
                if line := self._stored(version, has_failed):
                    return line
        raise Unanswered(Execution(self._key, self._attempt))

    def _key_under(self, version: str, has_failed: bool) -> str:
        """A failure may be the fault of a limit, which an answer does not depend on."""
        program = self.code.program
        limits = [program.most_calls, program.timeout] if has_failed else None
        return f"{partition_of(self._key)}-{records.digest([self._key, version, limits])}"

    def _stored(self, version: str, has_failed: bool) -> Response | None:
        """None unless its calls still have the replies that it went by."""
        answers, key = self.asker.answers, self._key_under(version, has_failed)
        solved = answers.need(Execution(key, self._attempt), Solved)
        run, turns, rules = solved.run, [], set[str]()
        error = answers.failure(run.failed_call or key) if has_failed else None
        is_mended = run.failed_call and answers.store.get(run.failed_call)
        if (
            (has_failed and error is None)
            or is_mended
            or len(run.calls) > self.code.program.most_calls
        ):
            return None
        for call, said in run.requests():
            form, reply = self.asker.reply(self.asker.requests.chat(said, call.turn, call.params))
            if reply.digest != call.reply:
                return None
            turns.append(Turn(form.key, reply))
            rules.update(form.image_rules)
        line = self.line(key, solved.reply, error)
        line.turns, line.run, line.image_rules = turns, run, sorted(rules) or None
        line.code = self.code.stored(version, answers)
        return line

    async def _attempt(self, host: Host) -> None:
        from benchtrail.inference.agents.attempt import attempt  # late, since it needs aiohttp

        tried = await attempt(self, self.code, host)
        version, failed_call = self.code.add(tried.outcome.code), tried.calls.failed
        key = self._key_under(version, has_failed=bool(failed_call or tried.error))
        host.journal.add(key, tried.solved.record())
        if failed_call:
            raise failed_call.error
        if tried.error:
            raise ProgramFailed(key, tried.error, tried.outcome.details)
