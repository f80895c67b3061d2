"""Runs a command, and measures it together with all its children."""

import ctypes
import json
import os
import resource
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).parent.resolve()
SNAKEMAKE = ["snakemake", "--cores", "8", "results/summary.csv"]
PR_SET_CHILD_SUBREAPER = 36  # Linux then makes this process the parent of any orphan
PEERS = {
    "evalscope": ["evalscope==1.14.1"],
    "inspect": ["inspect-ai==0.3.298", "openai", "pyarrow"],
}


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float  # of the largest process


def measure(command: list, folder: Path, **env: str) -> Cost:
    folder.mkdir(parents=True, exist_ok=True)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    others = psutil.Process().children()
    with open(log := folder.with_suffix(".log"), "wb") as output:
        start = time.monotonic()
        child = subprocess.Popen(
            command, cwd=folder, env=os.environ | env, stdout=output, stderr=output
        )
        _, status, used = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
    if status:
        sys.exit(f"{command} failed:\n{log.read_text()[-3000:]}")
    everyone = [used, *_orphans(others)]
    cpu = sum(each.ru_utime + each.ru_stime for each in everyone)
    return Cost(wall, cpu, max(each.ru_maxrss for each in everyone) / 1024)


def _orphans(others: list[psutil.Process]) -> Iterator[resource.struct_rusage]:
    """What the processes used that their parents did not wait for."""
    while found := set(psutil.Process().children()) - set(others):
        yield os.wait4(found.pop().pid, 0)[2]


def install(folder: Path, source: Path = HERE) -> None:
    """Puts a checkout first on the PATH as a user has it: compiled, and without the extras."""
    command = ["uv", "sync", "-q", "--frozen", "--no-dev", "--no-editable"]
    env = os.environ | {"UV_PROJECT_ENVIRONMENT": str(folder), "VIRTUAL_ENV": str(folder)}
    subprocess.run([*command, "--reinstall-package", "benchtrail"], cwd=source, env=env, check=True)
    os.environ["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"


def peer(folder: Path, name: str) -> Path:
    home = folder / "peers" / name
    if not home.exists():
        subprocess.run(["uv", "venv", "-q", "--python", sys.executable, home], check=True)
        install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", home]
        subprocess.run([*install, *PEERS[name]], check=True)
    return home / "bin" / name


def workspace(folder: Path, config: dict) -> Path:
    subprocess.run(["benchtrail", "init", folder], check=True, capture_output=True)
    (folder / "config/config.yaml").write_text(json.dumps(config))
    return folder


def workload(name: str, folder: Path, *arguments: object) -> Path:
    """Drawn in a process of its own: a child's peak memory starts at its parent's."""
    if not folder.exists():
        command = [sys.executable, HERE / "workloads.py", name, folder, *map(str, arguments)]
        subprocess.run(command, check=True)
    return folder


@contextmanager
def mock() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen([sys.executable, HERE / "mock.py", str(port)])
    try:
        time.sleep(2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()


def served(url: str) -> dict:
    with urllib.request.urlopen(f"{url}/report") as reply:
        return json.load(reply)


def megabytes_loaded(ws: Path, view: str) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        urls = []
        page.on("request", lambda request: urls.append(request.url))
        page.goto(f"{(ws / 'results/report/index.html').as_uri()}#/{view}")
        page.wait_for_selector("main[data-shown]")
        return sum(Path(url[7:].partition("#")[0]).stat().st_size for url in urls) / 1e6
