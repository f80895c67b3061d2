"""Runs a model's `serve` command for as long as there is something to ask."""

import asyncio
import http.client
import os
import re
import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path

from benchtrail.config.schema import Model
from benchtrail.core import interrupts, run
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.workspace import Workspace
from benchtrail.inference import hub_models, keys

LOG_LINES = 15
PLACEHOLDER = re.compile(r"""(["']?)\{(model|port|revision)\}\1""")


class Server:
    def __init__(self, model: Model, folder: Path, log: Path) -> None:
        self._model, self._folder, self._log = model, folder, log
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.base_url = f"http://127.0.0.1:{self._port}/v1"

    def start(self) -> None:
        values = {"model": self._model.model, "port": self._port}
        revision = self._model.revision or hub_models.commit(self._model, Workspace(self._folder))
        values["revision"] = revision or "main"
        command = PLACEHOLDER.sub(lambda m: shlex.quote(str(values[m[2]])), self._model.serve or "")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
        self._log.parent.mkdir(parents=True, exist_ok=True)
        print(f"starting `{command}`; its log is {self._log}", file=sys.stderr)
        secrets = "\n".join(keys.Secrets(self._model).in_errors)
        with self._log.open("wb") as log:
            self._watchdog = subprocess.Popen(
                [sys.executable, "-m", "benchtrail.inference.sending.watchdog", command],
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=run.child_environment() | {"PATH": path, "BENCHTRAIL_HIDE": secrets},
                start_new_session=True,
            )

    def stop(self) -> None:
        self._watchdog.communicate()  # closing its input tells the watchdog to end the server

    def check(self) -> None:
        """Raise, with the end of its log, if the server has died."""
        if (status := self._watchdog.poll()) is not None:
            raise self._error(f"the server stopped with status {status}")

    async def wait_until_ready(self) -> None:
        deadline = time.monotonic() + self._model.start_timeout
        while not interrupts.requested.is_set() and not await asyncio.to_thread(self._answers):
            self.check()
            if time.monotonic() > deadline:
                seconds = self._model.start_timeout
                raise self._error(f"the server was not ready after {seconds:g} s (`start_timeout`)")
            await asyncio.sleep(0.1)

    def _answers(self) -> bool:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=5)
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status not in (502, 503)  # 503: still loading
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()

    def _error(self, what: str) -> BenchtrailError:
        lines = self._log.read_text(errors="replace").strip().splitlines()[-LOG_LINES:]
        return BenchtrailError("\n  ".join([f"{what}. The end of {self._log}:", *lines]))
