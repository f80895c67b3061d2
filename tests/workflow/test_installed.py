"""benchtrail as its users install it, and the docs' examples as they are written."""

import importlib.util
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchtrail import __version__

from support import ROOT
from support.links import dead_links
from support.workspace import Workspace, picture, wait_until

FOUR = {kind: {"source": "sample"} for kind in ("nmr", "zerobench", "mmtr", "armbench")}
needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel in an environment of its own, without the extras."""
    home = Workspace(tmp_path_factory.mktemp("installed"))
    home.call("uv", "build", "-q", "--wheel", "-o", ".", str(ROOT))
    home.call("uv", "venv", "-q", "--python", sys.executable, "env")
    home.install = (
        "uv",
        "pip",
        "install",
        "-q",
        "--compile-bytecode",
        "--python",
        str(home / "env"),
    )
    home.call(*home.install, str(next(home.root.glob("*.whl"))))
    home.env = {"PATH": f"{home / 'env/bin'}{os.pathsep}{os.environ['PATH']}"}
    return home


@needs_uv
@pytest.mark.slow
def test_a_wheel_then_a_git_url_then_a_plugin(installed, endpoint, tmp_path):
    Workspace(tmp_path).call("benchtrail", "init", "ws", **installed.env)
    ws = Workspace(tmp_path / "ws")
    assert (ws / "requirements.txt").read_text().endswith(f"\nbenchtrail=={__version__}\n")
    manual = Path(ws.call("benchtrail", "--help", **installed.env).split("The manual: ")[1].strip())
    assert manual.is_relative_to(installed.root)
    assert dead_links(manual.parent) == dead_links(ws.root) == []
    assert "uv run --extra local" in ws.snakemake(
        "--config", "benchmarks={nmr: {limit: 1}}", status=1, **installed.env
    )
    offline = installed.env | {"HF_HUB_OFFLINE": "1"}
    heavy = {
        "mmtr": FOUR["mmtr"] | {"embedder": "a/b"},
        "armbench": FOUR["armbench"] | {"tools": True},
    }
    ws.configure(benchmarks=heavy, models={"m": endpoint.model()})
    for command in ("plan", "check"):
        said = ws.call("benchtrail", command, **offline)
        assert "the 'embeddings' extra" in said and "the 'retrieval' extra" in said
    ws.configure(benchmarks=FOUR, models={"m": endpoint.model()}).call("dvc", "repro", **offline)
    assert {row["benchmark"] for row in ws.summary()} == set(FOUR)
    assert (ws / "results/report/assets/app.js").exists() and endpoint.take()
    (stranger := Workspace(tmp_path / "stranger")).root.mkdir()
    ws.call("benchtrail", "bundle", "-o", str(stranger / "b.zip"), **offline)
    assert "Every number follows" in stranger.call("benchtrail", "audit", "b.zip", **offline)

    upgrade = Workspace(tmp_path / "upgrade")
    shutil.copytree(
        ROOT,
        upgrade.root,
        ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", ".benchtrail", "tests"),
    )
    upgrade.edit("src/benchtrail/__init__.py", __version__, "99.0")
    upgrade.call("git", "init", "-q")
    upgrade.commit()
    installed.call(*installed.install, f"git+{upgrade.root.as_uri()}")
    assert "Every number follows" in ws.call("benchtrail", "audit", **offline)
    summary = (ws / "results/summary.csv").read_bytes()
    ws.call("dvc", "repro", **offline)
    assert '"benchtrail": "99.0"' in (ws / "results/receipts/score/nmr/m.json").read_text()
    assert (ws / "results/summary.csv").read_bytes() == summary and endpoint.take() == []

    (project,), (module,) = (
        blocks("own-benchmarks.md", "toml"),
        blocks("own-benchmarks.md", "python"),
    )
    assert len((project + module).splitlines()) < 60
    installed.write("clocks/pyproject.toml", project)
    installed.write("clocks/clocks.py", module)
    installed.call(*installed.install, "./clocks")
    ws.write("my/clocks/clocks.csv", "file,time\na.png,11:59\nb.png,3:00\n")
    for name in "ab":
        ws.write(f"my/clocks/{name}.png", picture(ord(name)))
    endpoint.answer = "It shows 12:01."
    ws.configure(benchmarks={"clocks": {"source": "my/clocks", "slack": 2}}).call(
        "dvc", "repro", **offline
    )
    assert (ws.value(), ws.value(metric="minutes_off")) == (50, 90.5)
    ws.call("benchtrail", "audit", **offline)


def test_init_overwrites_nothing_inside_a_repository(tmp_path):
    repository = Workspace(tmp_path)
    repository.call("git", "init", "-q")
    repository.write("eval/.gitignore", "mine\n")
    for _ in range(2):
        said = repository.benchtrail("init", "eval")
        assert "Kept your .gitignore" in said and "the Git repository around it" in said
    ws = Workspace(tmp_path / "eval")
    assert (ws / ".gitignore").read_text() == "mine\n" and not (ws / ".git").exists()
    ws.write("p.csv", "sample_id,response\nq0,1\n")
    ws.configure(benchmarks=ws.quiz(1), models={"m": {"predictions": {"quiz/test": "p.csv"}}}).call(
        "dvc", "repro"
    )
    ws.commit()
    assert ".benchtrail" not in ws.call("git", "ls-files")
    ws.edit("p.csv", "q0,1", "q0,2")
    ws.evaluate()
    assert ws.benchtrail("diff", "HEAD", "--json")["changes"][0]["lost"] == ["q0"]


@pytest.mark.slow
def test_the_auditing_walk_through(serve, tmp_path):
    endpoint = serve(
        lambda seen: (
            "\\boxed{8}"
            if "spider" in seen.text
            else f"\\boxed{{{1 + 2 * bool(seen.body['temperature'])}}}"
        )
    )
    script = "\n".join(blocks("auditing.md", "sh"))
    said = Workspace(tmp_path).call(
        "bash", "-euc", script, ENDPOINT=endpoint.url, REMOTE=str(tmp_path / "remote")
    )
    for expected in (
        "UNCHECKED",
        "Every number follows",
        "1 reference changed",
        "gained: legs",
        "temperature 0 → 0.7",
        "reference: 6",
        "95% interval",
        "Signed by author.",
        'Good "benchtrail" signature for author',
        "2 settings of this model are known",
        "no number moved",
    ):
        assert expected in said
    assert len(endpoint.seen) == 3 * (14 + 2)


@pytest.fixture
def s3(tmp_path):
    if not os.environ.get("CI") and not (
        shutil.which("weed") and importlib.util.find_spec("dvc_s3")
    ):
        pytest.skip("needs SeaweedFS and the s3 extra")
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(8)]
    ports = [str(each.getsockname()[1]) for each in sockets]
    names = [
        f"-{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    for each in sockets:
        each.close()
    keys = {
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": "tests",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={tmp_path}"]
    command += [
        *map("=".join, zip(names, ports, strict=True)),
        "-volume.max=100",
        "-master.volumeSizeLimitMB=8",
    ]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0"]
    with open(tmp_path / "weed.log", "wb") as log:
        server = subprocess.Popen(command, env=os.environ | keys, stdout=log, stderr=log)

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(ports[0]))) == 0 or time.sleep(0.2)

    try:
        wait_until(is_up)
        yield f"http://127.0.0.1:{ports[0]}", keys
    finally:
        server.kill()
        server.wait()


@pytest.mark.slow
def test_push_and_pull_through_s3(ws, endpoint, s3, tmp_path):
    import s3fs

    url, keys = s3
    s3fs.S3FileSystem(key="tests", secret="tests", endpoint_url=url).mkdir("board")
    ws.call("dvc", "remote", "add", "-d", "store", "s3://board/results")
    ws.call("dvc", "remote", "modify", "store", "endpointurl", url)
    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()}).evaluate(page=True)
    ws.call("dvc", "repro")
    ws.call("dvc", "push", **keys)
    ws.commit()
    clone = ws.clone(tmp_path / "clone")
    clone.benchtrail("audit", status=2)
    clone.call("dvc", "pull", **keys)
    assert "Every number follows" in clone.benchtrail("audit")
