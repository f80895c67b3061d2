"""Three clones and one remote, at random. WALK_STEPS and WALK_SEED choose another walk."""

import json
import os
import random
import shutil
import signal
import threading
import zlib
from collections import Counter

import pytest
import yaml

from benchtrail.core.errors import BenchtrailError

from support.endpoint import RESET, error
from support.workspace import wait_until

STEPS, SEED = int(os.environ.get("WALK_STEPS", 60)), int(os.environ.get("WALK_SEED", 1))
QUESTIONS = 6
ACTIONS = {
    "edit": 8,
    "publish": 5,
    "run": 1,
    "fail": 2,
    "kill": 1,
    "branch": 1,
    "merge": 3,
    "revert": 2,
    "delete_journal": 2,
    "train": 1,
}


class Walk:
    def __init__(self, team, endpoint, empty_workspace):
        self.rng, self.team, self.endpoint = random.Random(SEED), team, endpoint
        self.empty, self.counts = empty_workspace, Counter()
        self.pushed, self.bought = set(), []  # requests, each with the weights that answered it
        self.weights, self.intercept = "0", lambda seen: None
        endpoint.answer = self.answer
        first = team.first
        first.write(".gitignore", (first / ".gitignore").read_text() + "/ckpt\n/launched.log\n")
        first.write("ckpt/model.bin", "0")
        self.quiz = first.quiz(QUESTIONS)["quiz"]
        first.configure(benchmarks={"quiz": self.quiz}, models={"a": self.model("a")})
        first.git("commit", "--allow-empty", "-qm", "Start")
        self.journals = {first: set()}  # what each has had answered since its journal was deleted
        self.publish(first)
        for name in ("second", "third"):
            (member := team.join()).git("checkout", "-q", "-b", name)
            member.write("ckpt/model.bin", "0")
            self.journals[member] = set()

    def model(self, name):
        params = {"temperature": self.rng.choice([0, 0.5, 1])}
        more = {"weights": "ckpt"} if name == "a" else {}
        return self.endpoint.model(name, params=params, retries=0, concurrency=1, **more)

    def request(self, seen):
        return json.dumps([seen.body, seen.body["model"] == "a" and self.weights], sort_keys=True)

    def answer(self, seen):
        self.bought.append(request := self.request(seen))
        if trouble := self.intercept(seen):
            return trouble
        self.answered.add(request)
        mark = zlib.crc32(request.encode()) % 2
        return f"VERDICT: {['no', 'yes'][mark]}" if seen.body["model"] == "j" else f"Answer: {mark}"

    def step(self):
        member = self.rng.choice(list(self.journals))
        (action,) = self.rng.choices(list(ACTIONS), ACTIONS.values())
        print(action, member.root.name)
        self.counts[action] += 1
        getattr(self, action)(member)

    def edit(self, member):
        config, rng = member.config, self.rng
        section, name = rng.choice(
            [*(("models", n) for n in "abc"), ("benchmarks", "quiz"), ("benchmarks", "judged")]
        )
        if name in config[section] and len(config[section]) > 1 and rng.random() < 0.3:
            del config[section][name]
        elif section == "models":
            config[section][name] = self.model(name)
        else:
            judged = {"scorer": "judge", "judge": "j"} if name == "judged" else {}
            config[section][name] = self.quiz | judged | {"limit": rng.randint(2, QUESTIONS)}
            member.quiz(QUESTIONS, [rng.choice("0111") for _ in range(QUESTIONS)])
        member.configure(judges={"j": self.endpoint.model("j", retries=0, concurrency=1)})

    def train(self, member):
        member.write("ckpt/model.bin", self.rng.choice("012"))

    def delete_journal(self, member):
        shutil.rmtree(member / ".benchtrail/journal", ignore_errors=True)
        self.journals[member].clear()

    def watched(self, member, run, intercept=lambda seen: None):
        """Gives the requests that were answered."""
        self.weights, self.intercept = (member / "ckpt/model.bin").read_text(), intercept
        self.bought, self.answered = [], set()
        run()
        assert not (self.pushed | self.journals[member]).intersection(self.bought)
        self.journals[member] |= self.answered
        self.counts["requests"] += len(self.bought)
        return self.answered

    def run(self, member):
        """Gives every request that the results rest on."""
        self.watched(member, member.snakemake if self.rng.random() < 0.25 else member.evaluate)
        self.counts["finished"] += 1
        scratch = self.empty.copy(self.team.home / "scratch")
        for name in ("quiz", "ckpt"):
            shutil.copytree(member / name, scratch / name)
        self.bought = []
        scratch.configure(**member.config).evaluate()
        ours, theirs = ([row | {"receipt": ""} for row in ws.summary()] for ws in (member, scratch))
        assert ours == theirs
        assert "Every number follows" in member.benchtrail("audit")
        shutil.rmtree(scratch.root)
        return set(self.bought)

    def publish(self, member):
        self.pushed |= self.run(member)
        member.share()

    def fail(self, member):
        refused = f"Q{self.rng.randrange(QUESTIONS)}?"

        def run():
            try:
                member.evaluate()
            except BenchtrailError as problem:
                assert "prompt is too long" in str(problem)
                self.counts["failed"] += 1

        self.edit(member)
        answered = self.watched(
            member, run, lambda seen: refused in seen.text and error(400, "prompt is too long")
        )
        self.hand_over(member, answered)

    def kill(self, member):
        reached, killed = threading.Event(), threading.Event()

        def hold(seen):
            if len(self.bought) < 3:
                return None
            reached.set()
            return killed.wait(60) and RESET

        def run():
            running = member.launch()
            wait_until(lambda: reached.is_set() or running.poll() is not None)
            if reached.is_set():
                os.killpg(running.pid, signal.SIGKILL)
                self.counts["killed"] += 1
            assert running.wait() in (0, -signal.SIGKILL), (member / "launched.log").read_text()
            killed.set()

        member.config["models"]["c"] = self.model("c")
        member.config["models"]["c"]["params"]["seed"] = self.rng.randrange(3)
        self.hand_over(member, self.watched(member.configure(), run, hold))

    def hand_over(self, member, answered):
        if self.rng.random() < 0.7:
            self.pushed |= answered
            member.share()

    def tidy(self, member):
        """Takes back whatever was not committed."""
        member.git("checkout", "-q", ".")
        member.git("clean", "-qfd", "results")
        return member.pull()

    def branch(self, member):
        self.tidy(member).git("checkout", "-q", "-b", f"idea-{self.counts['branch']}")

    def merge(self, member):
        self.tidy(member).git("fetch", "-q")
        branches = member.git("for-each-ref", "--format=%(refname)", "refs/remotes").split()
        other = self.rng.choice([name for name in branches if not name.endswith("HEAD")])
        theirs = yaml.safe_load(member.git("show", f"{other}:config/config.yaml"))
        config = {
            key: theirs.get(key, {}) | member.config.get(key, {}) for key in theirs | member.config
        }
        member.merge(other, self.rng.choice(["ours", "theirs"]), config).pull()
        self.publish(member)

    def revert(self, member):
        """The config and the data go back to any earlier commit."""
        commits = member.git("rev-list", "--topo-order", "HEAD", "--", "config").split()
        member.git("checkout", "-q", self.rng.choice(commits), "--", "config", "quiz")
        self.run(member.reread())


@pytest.mark.slow
def test_never_stale_and_never_paid_twice(team, endpoint, empty_workspace):
    walk = Walk(team, endpoint, empty_workspace)
    for _ in range(STEPS):
        walk.step()
    print(dict(walk.counts))
    assert all(walk.counts[name] for name in (*ACTIONS, "failed", "killed"))
