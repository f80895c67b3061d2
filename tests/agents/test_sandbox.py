"""The tool `python`, in a real sandbox."""

import os
import shutil
import socket
import sys

import psutil
import pytest

from benchtrail.core.errors import BenchtrailError

from support.toolbox import results, running

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


@pytest.fixture
def run(ws, endpoint):
    """Gives the text that each cell came back with."""

    def run(*cells, **sandbox):
        endpoint.answer = running(*cells)
        models = {"m": endpoint.model(tools=["python"])}
        ws.configure(benchmarks=ws.quiz(1), models=models, sandbox=sandbox).evaluate()
        assert ws.value() == 100
        assert not [p for p in psutil.Process().children(recursive=True) if p.name() == "bwrap"]
        return [result["text"] for result in results(ws)]

    return run


@needs_sandbox
def test_variables_last_and_prints_errors_images_and_figures_come_back(run, ws, endpoint):
    said = run(
        "x = images[0].width\nprint(x)",
        "import os; os.system('echo child'); x + 1",
        "print('so far')\nx / 0",
        "display(images[0].resize((3, 5))); images[0].show()",
        "import matplotlib.pyplot as plt\nplt.plot([1, x])\nplt.show()",
        "exit()",
        "def (",
        "input()",
    )
    assert said[:2] == ["8\n", "child\n9\n"]
    assert said[2].startswith("so far\n") and said[2].endswith(
        "ZeroDivisionError: division by zero\n"
    )
    assert ["SystemExit" in said[5], "SyntaxError" in said[6], "Error" in said[7]] == [True] * 3
    assert said[3:5] == ["", ""]
    last = endpoint.take()[-1]
    assert [last.picture(at).size for at in range(3)] == [(8, 8), (3, 5), (8, 8)]
    assert (len(last.images), last.picture(3).width > 300) == (4, True)
    ws.evaluate(page=True)
    assert "plt.show()" in ws.benchtrail("trace", "quiz", "m", "--sample", "q0")


@needs_sandbox
def test_code_reaches_no_file_no_variable_and_no_server(run, ws, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "secret").write_text("secret")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("MY_SECRET", "secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        files, variables, network, system = run(
            f"import os\n[os.path.exists(path) for path in {[str(ws.root), str(home)]}]",
            "import glob\nprint(os.environ, *map(open, glob.glob('/proc/*/environ')))\n"
            "print(*(open(path).read() for path in glob.glob('/proc/*/environ')))",
            f"import socket\nsocket.create_connection({server.getsockname()}, 2)",
            "import sys\n[os.access(path, os.W_OK) for path in ('/', '/usr', sys.prefix + '/lib')]",
        )
    assert (files, system) == ("[False, False]\n", "[False, False, False]\n")
    assert "MPLBACKEND" in variables and "secret" not in variables and str(home) not in variables
    assert "ConnectionRefusedError" in network


@needs_sandbox
@pytest.mark.parametrize(
    ("excess", "words"),
    [
        ("while True: pass", "timed out after 2 s"),
        ("while True:\n try:\n  while True: pass\n except: pass", "timed out after 2 s"),
        ("9 ** 9 ** 9", "timed out after 2 s"),
        ("bytearray(600 << 20)", "MemoryError"),
        ("import os; os._exit(1)", "Python crashed"),
        ("print('x' * 10_000_000)", "(truncated)"),
        ("for n in range(9): open(str(n), 'wb').write(bytes(50 << 20))", "No space left"),
        (
            "import subprocess as s\n[s.Popen(['sleep', '9']) for _ in range(99)][0].wait()",
            "over 64 processes" if os.getuid() == 0 else "temporarily unavailable",
        ),
    ],
    ids=["loop", "stubborn loop", "in C", "memory", "crash", "output", "disk", "processes"],
)
def test_an_excess_costs_one_turn_and_the_variables_stay(run, excess, words):
    timeout = 2 if "timed" in words else 60
    _, said, after = run("x = 7", excess, "x", timeout=timeout, memory_mb=512)
    assert (words in said, len(said) < 10_000, after) == (True, True, "7\n")


@needs_sandbox
def test_stored_results_need_no_sandbox_and_an_interrupted_episode_goes_on(
    run, ws, endpoint, monkeypatch
):
    cells = "import os; x = 41; os.urandom(8).hex()", "x + 1"
    with pytest.raises(BenchtrailError, match="max_requests 1"):
        ws.config["max_requests"] = 1
        run(*cells)
    del ws.config["max_requests"]
    first = run(*cells)
    assert (first[1], len(endpoint.take())) == ("42\n", 3)

    monkeypatch.setattr(shutil, "which", lambda name: None)
    (ws / "results/scores/quiz/m.jsonl").unlink()
    (ws / "results/responses/quiz/m.jsonl").unlink()
    assert (run(*cells), endpoint.take()) == (first, [])
    ws.benchtrail("audit")


def test_without_a_sandbox_nothing_is_bought_for_any_model(ws, endpoint):
    ws.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1").chmod(0o755)
    models = {"m": endpoint.model(tools=["python"]), "other": endpoint.model("other")}
    ws.configure(benchmarks=ws.quiz(1), models=models)
    said = ws.snakemake(status=1, PATH=f"{ws / 'bin'}:{os.environ['PATH']}")
    for words in ("bwrap: No permissions", "Install bubblewrap", "apptainer exec", "docker run"):
        assert words in said
    assert endpoint.take() == []


@needs_sandbox
def test_another_command_may_be_the_sandbox(run):
    command = "bwrap --unshare-all --die-with-parent --ro-bind / / --tmpfs /var/tmp --dev /dev"
    command += " --hostname other --setenv TMPDIR /var/tmp --unshare-uts"
    cell = "import socket; socket.gethostname()"
    assert run(cell, command=command, interpreter=sys.executable) == ["'other'\n"]


def test_a_command_that_is_not_there_is_named(run, endpoint):
    with pytest.raises(BenchtrailError, match="none works here: no-such-box: No such file"):
        run("1", command=["no-such-box", "run"])
    assert endpoint.take() == []
