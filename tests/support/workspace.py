"""A workspace to run the real tools in."""

import contextlib
import csv
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from PIL import Image

from benchtrail import cli
from benchtrail.core import layout, workspace
from benchtrail.project import Project
from benchtrail.provenance import dag
from benchtrail.provenance.jobs import Jobs
from benchtrail.provenance.staleness import stale_jobs
from benchtrail.workflow import guard, in_process

from support import read_lines

SNAKEMAKE = ("snakemake", "--cores", "8")


def serve_command(notes, delay=0):
    script = Path(__file__).with_name("serve.py")
    return f"{shlex.join([sys.executable, str(script)])} {{port}} {shlex.quote(str(notes))} {delay}"


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_running(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return status.strip()[:1] not in (b"", b"Z")


class Workspace:
    warm_tools = None  # the folder that `warm_tools.serving` gives

    def __init__(self, root):
        self.root, self.config = root, {}

    def __truediv__(self, name):
        return self.root / name

    def write(self, name, content):
        (path := self / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_lines(self, name, rows):
        return self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def append(self, name, text):
        return self.write(name, (self / name).read_text() + text)

    def edit(self, name, old, new):
        content = (self / name).read_bytes()
        assert old.encode() in content
        self.write(name, content.replace(old.encode(), new.encode(), 1))

    def configure(self, **sections):
        self.config |= sections
        self.write(layout.CONFIG, yaml.safe_dump(json.loads(json.dumps(self.config))))
        return self

    def quiz(self, count=3, answers=None, **settings):
        """A custom benchmark whose question `Q<n>?` has the answer 1, unless `answers` says."""
        rows = []
        for n in range(count):
            self.write(f"quiz/{n % 50}.png", picture(n % 50))
            answer = answers[n] if answers else "1"
            rows.append(
                {"id": f"q{n}", "question": f"Q{n}?", "answer": answer, "image": f"{n % 50}.png"}
            )
        self.write_lines("quiz/questions.jsonl", rows)
        if "repeats" in settings:  # which a scripted endpoint answers whatever the temperature
            settings.setdefault("params", {"temperature": 0})
        return {"quiz": {"type": "custom", "source": "quiz", "file": "questions.jsonl", **settings}}

    def call(self, *command, status=0, **env):
        if self.warm_tools and not env.keys() & {"PATH", "PYTHONPATH"}:
            env["PATH"] = f"{self.warm_tools}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            command, cwd=self.root, env=os.environ | env, text=True, timeout=900,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        assert done.returncode == status, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def snakemake(self, *arguments, **options):
        return self.call(*SNAKEMAKE, layout.SUMMARY, *arguments, **options)

    def launch(self, *arguments):
        """Snakemake in a process group of its own, as a terminal would start it."""
        with open(self / "launched.log", "wb") as log:
            return subprocess.Popen(
                [*SNAKEMAKE, layout.SUMMARY, *arguments],
                cwd=self.root, stdout=log, stderr=log, start_new_session=True,
            )  # fmt: skip

    def evaluate(self, page=False):
        """The stale steps in this process, for tests in which Snakemake plays no part."""
        with ThreadPoolExecutor(1) as own_thread:  # Playwright keeps an event loop in this one
            return own_thread.submit(self._evaluate, page).result()

    def project(self):
        """It works from any folder: nothing here changes the working directory."""
        return Project.load(workspace=workspace.Workspace(self.root))

    def _evaluate(self, page):
        jobs = Jobs(self.project())
        for folder in layout.DVC_FOLDERS:
            (self / folder).mkdir(parents=True, exist_ok=True)
        planned = [job for job in stale_jobs(jobs) if page or job.step is not dag.PAGE]
        guard.secure_replies(jobs, planned)
        in_process.execute(jobs, planned)
        return [job.name for job in planned]

    def benchtrail(self, *arguments, status=0):
        out, errors = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(errors),
        ):
            found = cli.main(arguments)
        out.flush()
        said = out.buffer.getvalue().decode()
        assert found == status, said + errors.getvalue()
        return json.loads(said) if "--json" in arguments else said or errors.getvalue()

    def commit(self, tag=None):
        self.call("git", "add", "-A")
        self.call("git", "commit", "-qm", tag or "Results", "--allow-empty")
        if tag:
            self.call("git", "tag", tag)

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return self._at(root)

    def clone(self, root):
        self.call("git", "clone", "-q", ".", str(root))
        return self._at(root)

    def _at(self, root):
        other = Workspace(root)
        other.config = json.loads(json.dumps(self.config))
        return other

    def summary(self):
        with open(self / layout.SUMMARY, encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def figures(self):
        """The summary, less the digests of the score files, whose fields differ by release."""
        return [row | {"receipt": ""} for row in self.summary()]

    def row(self, **wanted):
        wanted = {"slice": "all", "metric": "accuracy"} | wanted
        (found,) = [row for row in self.summary() if wanted.items() <= row.items()]
        return found

    def value(self, **wanted):
        return float(self.row(**wanted)["value"])

    def lines(self, kind, cell="quiz/m"):
        return read_lines(self / f"results/{kind}/{cell}.jsonl")


def picture(seed, size=(8, 8), kind="png"):
    return encoded(Image.new("RGB", size, (seed % 256, 100, 200)), kind)


def encoded(image, kind="png", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()
