import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from benchtrail.inference.sending import channel, health
from benchtrail.workflow import workspace

from support import warm_tools
from support.endpoint import Endpoint
from support.team import Team
from support.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for number in (signal.SIGHUP, signal.SIGINT):  # `nohup` and `&` would have the runs ignore them
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

for name in list(os.environ):
    if name.startswith("BENCHTRAIL_") or name.endswith("_API_KEY"):
        del os.environ[name]
# Each of the runs' many jobs would otherwise compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ |= {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "BENCHTRAIL_GITHUB_RAW": "http://127.0.0.1:0",  # no test may reach GitHub
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    **{f"GIT_{role}_NAME": "benchtrail tests" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "tests@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


@pytest.fixture(scope="session", autouse=True)
def tools():
    with warm_tools.serving() as folder:
        Workspace.warm_tools = folder
        yield


@pytest.fixture(scope="session")
def empty_workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("empty") / "ws"
    workspace.create(root)
    return Workspace(root)


@pytest.fixture
def ws(empty_workspace, tmp_path):
    return empty_workspace.copy(tmp_path / "a workspace")


@pytest.fixture
def team(empty_workspace, tmp_path):
    return Team(empty_workspace, tmp_path)


@pytest.fixture
def serve():
    """Starts scripted endpoints, and stops them after the test."""
    started = []

    def start(*arguments):
        started.append(Endpoint(*arguments).start())
        return started[-1]

    yield start
    for endpoint in started:
        endpoint.stop()


@pytest.fixture
def endpoint(serve):
    return serve()


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(channel, "FIRST_WAIT", 0.005)
    monkeypatch.setattr(health, "FIRST_PROBE", 0.005)
