"""A user's Python as the system under test."""

import json
import shutil
import sys
import time

import pytest

from benchtrail.config.schema import Model
from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.agents import chat_form

from support.endpoint import completion, error
from support.workspace import picture, wait_until

PLAIN = "def solve(sample):\n    return ask(sample)"
TWO_CALLS = """
    import base64, io, helper

    def solve(sample):
        open("ran.log", "a").write("x")
        first = ask(sample)
        sample.images[0].crop((0, 0, 4, 4)).save(file := io.BytesIO(), "png")
        url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
        crop = {"type": "image_url", "image_url": {"url": url, "detail": "high"}}
        again = {"role": "user", "content": [crop, {"type": "text", "text": helper.WORDS}]}
        before = [*sample.messages, {"role": "assistant", "content": first}]
        return {"text": ask(sample, [*before, again]), "reasoning": "I looked twice."}
"""


def runs(ws):
    return len((ws / "ran.log").read_text())


@pytest.fixture
def two_calls(ws, agent):
    ws.write("helper.py", "WORDS = 'Sure?'")
    return agent(TWO_CALLS, prices={"input": 1e6, "output": 0})


def test_an_edit_buys_only_the_calls_that_differ_and_its_undoing_runs_nothing(two_calls, endpoint):
    ws = two_calls
    ws.evaluate()
    assert (ws.value(), len(endpoint.take())) == (100, 4)
    ws.write("unused.py", "X = 1")
    assert ws.evaluate() == []

    ws.commit()
    endpoint.answer = "Answer: 2"
    ws.write("helper.py", "WORDS = 'Nope?'")  # of the same size, and within a second
    assert "helper.py has changed" in ws.benchtrail("audit", status=1)
    ws.evaluate()
    assert [seen.text.endswith("Nope?") for seen in endpoint.take()] == [True, True]
    assert "its code changed (helper.py)" in ws.benchtrail("diff", "HEAD")
    assert "2 settings of this model" in ws.benchtrail("trace", "quiz", "m")

    ws.write("helper.py", "WORDS = 'Sure?'")
    ws.evaluate()
    assert (ws.value(), endpoint.take(), runs(ws)) == (100, [], 4)


def test_its_calls_are_costed_and_read_back_without_running_it(two_calls, endpoint):
    ws = two_calls
    ws.evaluate(page=True)
    crop = next(seen for seen in endpoint.take() if len(seen.images) == 2)
    assert crop.picture(1).size == (4, 4)
    assert crop.body["messages"][-1]["content"][0]["image_url"]["detail"] == "high"
    assert ",4,400,40," in (ws / "results/costs.csv").read_text()
    assert ws.row()["protocol"] == "agent agent.py:solve"

    said = ws.benchtrail("trace", "quiz", "m", "--sample", "q0")
    for words in (
        "call 2 (continued",
        "4x4 png, made in the episode",
        "I looked twice.",
        "helper.py",
    ):
        assert words in said
    ws.benchtrail("audit")
    ws.benchtrail("bundle", "-o", "b.zip")
    ws.benchtrail("audit", "b.zip")
    assert runs(ws) == 2
    assert str(ws.root) not in (ws / "results/receipts/infer/quiz/m.json").read_text()


def test_a_colleague_without_the_journal_runs_and_buys_nothing(two_calls, endpoint, tmp_path):
    two_calls.evaluate()
    endpoint.take()
    other = two_calls.copy(tmp_path / "other")
    shutil.rmtree(other / ".benchtrail")
    other.configure(benchmarks=other.quiz(3)).evaluate()
    assert (len(endpoint.take()), runs(other)) == (2, 3)


def test_it_gets_the_sample_and_its_args_but_no_reference_and_no_key(agent, endpoint, monkeypatch):
    for name in ("MY_KEY", "SAME_KEY"):
        monkeypatch.setenv(name, "sk-0123456789abcdef")
    source = """
        import json, os

        def solve(sample, tries, name):
            ask(sample)
            own = {k: v for k, v in vars(sample).items() if k != "client"}
            seen = [own, [i.size for i in sample.images], sample.client.api_key, dict(os.environ)]
            return json.dumps([tries, name, *seen])
    """
    ws = agent(source, api_key_env="MY_KEY", args={"tries": 2, "name": "007"})
    ws.configure(benchmarks=ws.quiz(1, ["the-reference"])).evaluate()
    said = ws.lines("responses")[0]["response"]
    tries, name, own, sizes, *_ = json.loads(said)
    assert (tries, name, sizes) == (2, "007", [[8, 8]])
    assert (own["id"], own["task"], own["repeat"], own["model"]) == ("q0", "test", 0, "m")
    assert "Q0?" in own["prompt"]
    assert "the-reference" not in said and "sk-0123" not in said
    assert endpoint.take()[0].headers["authorization"] == "Bearer sk-0123456789abcdef"


def test_the_samples_own_request_is_the_plain_models_however_its_image_is_encoded(agent, endpoint):
    ws = agent("""
        import base64, io

        def solve(sample):
            sample.images[0].save(file := io.BytesIO(), "bmp")
            url = "data:image/bmp;base64," + base64.b64encode(file.getvalue()).decode()
            sample.messages[-1]["content"][0]["image_url"]["url"] = url
            return ask(sample)
    """)
    ws.configure(models=ws.config["models"] | {"plain": endpoint.model()}).evaluate()
    assert sorted(seen.images[0][1] for seen in endpoint.take()) == sorted(map(picture, (0, 1)))
    assert "images" not in ws.lines("responses")[0]["run"]


def test_equal_calls_are_requests_of_their_own_also_from_threads(agent, endpoint):
    endpoint.answer = lambda seen: str(seen.number)
    source = """
        from concurrent.futures import ThreadPoolExecutor

        def solve(sample):
            said = ThreadPoolExecutor(5).map(lambda _: ask(sample, temperature=1), range(5))
            return " ".join(sorted(said))
    """
    ws = agent(source, count=1)
    ws.evaluate()
    ws.append("agent.py", "# edited")
    ws.evaluate()
    assert (ws.lines("responses")[0]["response"], len(endpoint.take())) == ("0 1 2 3 4", 5)


def test_a_class_is_built_once_for_all_its_cells_and_may_stream_or_be_async(agent, endpoint):
    ws = agent("""
        class solve:
            def __init__(self):
                open("ran.log", "a").write("x")

            async def __call__(self, sample):
                chunks = sample.client.chat.completions.create(
                    model=sample.model, messages=sample.messages, stream=True
                )
                return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    """)
    quiz = ws.quiz(3)["quiz"]
    ws.configure(benchmarks={"a": quiz, "b": quiz | {"prompt": "So {question}"}}).evaluate()
    assert (ws.value(benchmark="b"), runs(ws), endpoint.most_active) == (100, 1, 1)


def test_its_token_limit_replaces_the_models_and_a_cut_reply_stays_cut(agent, endpoint):
    endpoint.answer = lambda seen: completion("Let me", "length")
    source = "def solve(sample):\n    return ask(sample, max_tokens=2)"
    ws = agent(source, 1, params={"max_tokens": 9}, token_limit_name="max_completion_tokens")
    ws.evaluate()
    (seen,) = endpoint.take()
    assert (seen.body["max_completion_tokens"], "max_tokens" in seen.body) == (2, False)
    assert ws.row()["truncated"] == "1"


def test_thinking_goes_back_with_a_tool_call_that_the_agent_sends_without_it(agent, endpoint):
    call = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    said = {"tool_calls": [call], "reasoning_details": [{"id": "r"}]}
    endpoint.answer = lambda seen: completion(None, "tool_calls", said) if not seen.number else "1"
    source = """
        def solve(sample):
            create = sample.client.chat.completions.create
            said = create(model=sample.model, messages=sample.messages)
            (call,) = said.choices[0].message.tool_calls
            turn = {"role": "assistant", "tool_calls": [call.model_dump()]}
            result = {"role": "tool", "tool_call_id": call.id, "content": "done"}
            return ask(sample, [*sample.messages, turn, result])
    """
    agent(source, 1).evaluate()
    assert endpoint.take()[1].body["messages"][1]["reasoning_details"] == [{"id": "r"}]


@pytest.mark.parametrize(
    ("use", "file", "before", "after"),
    [
        ("import late; return late.SAID", "late.py", "SAID = '1'", "SAID = '2'"),
        ("return __import__('la' + 'te').SAID", "late.py", "SAID = '1'", "SAID = '2'"),
        ("return open('said.txt').read()", "said.txt", "1", "2"),
        ("return next(open(f).read() for f in ('new', 'old') if opens(f))", "new", None, "2"),
    ],
    ids=["late import", "computed import", "data file", "file that appears"],
)
def test_whatever_it_reads_is_part_of_it(ws, agent, use, file, before, after):
    opens = "def opens(name):\n    try: return open(name)\n    except OSError: return None\n"
    ws.write("old", "1")
    if before:
        ws.write(file, before)
    agent(f"{opens}def solve(sample):\n    {use}", has_model=False).evaluate()
    assert (ws.value(), ws.evaluate()) == (100, [])
    ws.write(file, after)
    ws.evaluate()
    assert ws.value() == 0


def test_a_file_that_it_also_writes_is_no_part_of_it(ws, agent):
    ws.write("count.txt", "0")
    source = """
        from pathlib import Path

        def solve(sample):
            Path("count.txt").write_text(str(int(Path("count.txt").read_text()) + 1))
            return "1"
    """
    agent(source, has_model=False).evaluate()
    assert (ws.evaluate(), (ws / "count.txt").read_text()) == ([], "2")


def test_a_module_outside_the_workspace_and_a_packages_version_count(agent, tmp_path, monkeypatch):
    def install(version):
        (info := tmp_path / "site-packages/tiny.dist-info").mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Name: tiny\nVersion: {version}\n")
        (info.parent / "tiny.py").write_text("")

    install("1.0")
    (library := tmp_path / "source/library").mkdir(parents=True)
    (library / "__init__.py").write_text("SAID = '1'")
    monkeypatch.setenv("PYTHONPATH", f"{library.parent}:{tmp_path / 'site-packages'}")
    ws = agent("import library, tiny\nsolve = lambda sample: library.SAID", has_model=False)
    ws.evaluate()
    receipt = (ws / "results/receipts/infer/quiz/m.json").read_text()
    assert '".../library/__init__.py"' in receipt and str(tmp_path) not in receipt
    assert ws.evaluate() == []
    install("1.1")
    ws.benchtrail("audit")  # an auditor's packages say nothing of the results
    assert "infer/quiz/m" in ws.evaluate()
    (library / "__init__.py").write_text("SAID = '2'")
    ws.evaluate()
    assert ws.value() == 0


SWALLOWS = """
    def solve(sample):
        try:
            return ask(sample, {})
        except Exception:
            return "1"
"""


def test_a_failed_call_fails_the_sample_even_if_it_is_swallowed(agent, endpoint):
    too_long = error(400, "maximum context length exceeded")
    endpoint.answer = lambda seen: too_long if "Q1?" in seen.text else "1"
    ws = agent(SWALLOWS.format("None"), count=3)
    with pytest.raises(BenchtrailError, match=r"test/q1: .*maximum context length"):
        ws.evaluate()
    agent(SWALLOWS.format("None"), count=3, on_failure="count_wrong").evaluate()
    assert (round(ws.value()), ws.row()["failed"]) == (67, "1")
    ws.benchtrail("audit")


def test_an_outage_is_waited_out_and_no_call_is_bought_twice(two_calls, endpoint):
    endpoint.answer = lambda seen: error(503, "down") if 2 <= seen.number < 14 else "1"
    two_calls.config["models"]["m"] |= {"retries": 1, "concurrency": 1}  # so none overtakes
    two_calls.configure(benchmarks=two_calls.quiz(20)).evaluate()
    assert (two_calls.value(), len(endpoint.take())) == (100, 40 + 12)


def test_the_budget_stops_it_and_the_next_run_goes_on(two_calls, endpoint):
    two_calls.configure(max_requests=3)
    with pytest.raises(BenchtrailError, match="max_requests 3"):
        two_calls.evaluate()
    two_calls.evaluate()
    assert len(endpoint.take()) == 4


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("n=2", "`n` is not supported"),
        ("logprobs=True", "`logprobs` is not supported"),
        ("model='other'", "`model` is 'other'"),
        ("[{'role': 'user', 'content': [{'type': 'input_audio'}]}]", "'input_audio'"),
        (
            "[{'role': 'user', 'content': [{'type': 'image_url', 'image_url': 'file:a.png'}]}]",
            "must hold the image",
        ),
    ],
)
def test_what_the_journal_cannot_hold_is_refused_by_name(agent, endpoint, call, words):
    with pytest.raises(BenchtrailError, match=words):
        agent(SWALLOWS.format(call), count=1).evaluate()
    assert endpoint.take() == []


def test_an_endless_loop_of_calls_is_cut_off(agent, endpoint):
    with pytest.raises(BenchtrailError, match=r"over 3 calls.*`rounds`"):
        agent("def solve(sample):\n    while True: ask(sample)", 1, rounds=3).evaluate()
    assert len(endpoint.take()) == 3


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        ("1 / 0", ["ZeroDivisionError", 'File "agent.py", line 12, in solve']),
        ("sys.exit(0)", ["SystemExit"]),
        ("os._exit(7)", ["crashed (exit status 7)"]),
        ("ctypes.string_at(0)", ["crashed (segmentation fault)", "line 12 in solve"]),
        ("time.sleep(600)", ["timed out after 3 s", 'File "agent.py", line 12']),
        ("return 1", ["Return a text"]),
    ],
    ids=["exception", "exit", "crash", "segfault", "hang", "number"],
)
def test_a_mishap_is_that_samples_failure_alone(agent, endpoint, mishap, words):
    source = f"""
        import ctypes, os, sys, time

        def solve(sample):
            said = ask(sample)
            if sample.id == "q1": {mishap}
            return said
    """
    ws = agent(source, count=4, timeout=3)
    with pytest.raises(BenchtrailError, match="1 of 4 samples has no reply:\n  test/q1") as caught:
        ws.evaluate()
    assert [word for word in words if word not in str(caught.value)] == []
    assert not (ws / "results/scores/quiz/m.jsonl").exists()
    agent(PLAIN, count=4).evaluate()
    assert (ws.value(), len(endpoint.take())) == (100, 4)


def test_a_failure_that_was_counted_is_tried_again_after_an_edit(agent):
    source = "def solve(sample):\n    return str(1 // (sample.id != 'q1'))"
    ws = agent(source, has_model=False, on_failure="count_wrong")
    ws.evaluate()
    assert (ws.value(), ws.row()["failed"], ws.evaluate()) == (50, "1", [])
    ws.benchtrail("audit")
    ws.edit("agent.py", "'q1'", "'q9'")
    ws.evaluate()
    assert ws.value() == 100


def test_an_agent_that_always_fails_is_stopped_early_and_never_scored(agent, endpoint):
    source = "def solve(sample):\n    return ask(sample).nothing"
    with pytest.raises(BenchtrailError, match="its first 10 samples failed"):
        agent(source, count=50).evaluate()
    assert len(endpoint.take()) < 25
    with pytest.raises(BenchtrailError, match="2 of 2 samples have no reply"):
        agent(source, on_failure="count_wrong").evaluate()


@pytest.mark.parametrize(
    ("source", "entry", "words"),
    [
        ("import nowhere", {}, "cannot be loaded: ModuleNotFoundError.*line 7"),
        ("def solve(:", {}, "SyntaxError"),
        ("", {}, "has no attribute 'solve'"),
        (PLAIN, {"args": {"trys": 2}}, "unexpected keyword argument 'trys'"),
        (PLAIN, {"python": "gone.py:solve"}, "there is no file gone.py"),
        (PLAIN, {"python": "agent.py"}, "write FILE.py:NAME or MODULE:NAME"),
        (PLAIN, {"interpreter": "env/bin/python"}, "there is no Python at env/bin/python"),
        (PLAIN, {"batch": True}, "Remove `batch` and `tools`"),
        ("import os; os._exit(3)", {}, r"its Python ended \(exit status 3\)"),
    ],
)
def test_an_agent_that_cannot_start_buys_nothing(agent, endpoint, source, entry, words):
    with pytest.raises(BenchtrailError, match=f"(?s){words}"):
        agent(source, **entry).evaluate()
    assert endpoint.take() == []


def test_plan_counts_its_samples_and_check_tries_one(two_calls, endpoint):
    assert "the calls that your Python makes are unknown" in two_calls.benchtrail("plan")
    (cell,) = two_calls.benchtrail("plan", "--json")["cells"]
    assert (cell["to_send"], cell["exact"], cell["cost"]) == (2, False, None)
    assert not (two_calls / "ran.log").exists()
    assert "read as '1'" in two_calls.benchtrail("check")
    two_calls.evaluate()
    assert (runs(two_calls), len(endpoint.take())) == (2, 4)


def test_snakemake_runs_it_and_sees_an_edit(two_calls, endpoint):
    two_calls.config["models"]["m"]["interpreter"] = sys.executable
    two_calls.configure().snakemake()
    assert "Nothing to be done" in two_calls.snakemake()
    two_calls.write("helper.py", "WORDS = 'Really?'")
    two_calls.snakemake()
    assert len(endpoint.take()) == 6


def test_an_accepted_failure_does_not_cover_another_version_or_another_limit(agent):
    source = """
        def solve(sample):
            return [ask(sample) for _ in range(3 if sample.id == "q1" else 1)][0]
    """
    ws = agent(source, on_failure="count_wrong", rounds=2)
    ws.evaluate()
    assert ws.value() == 50
    agent(source, on_failure="count_wrong", rounds=3).evaluate()
    assert ws.value() == 100
    agent(source.replace("[0]", "[9]"), on_failure="count_wrong", rounds=2)
    for _ in range(2):
        with pytest.raises(BenchtrailError, match="2 of 2 samples have no reply"):
            ws.evaluate()


IMPATIENT = """
    import json, urllib.request as web

    def solve(sample):
        body = json.dumps({{"model": sample.model, "messages": sample.messages}}).encode()
        for seconds in {}:
            try:
                said = web.urlopen(f"{{sample.base_url}}/chat/completions", body, seconds)
                return json.load(said)["choices"][0]["message"]["content"]
            except OSError:
                open("gave-up", "w")
        return "fallback"
"""


def test_a_client_that_times_out_gets_the_same_call_again_or_fails(ws, agent, endpoint):
    def slowly(seen):
        wait_until((ws / "gave-up").exists)
        time.sleep(0.3)
        return "1"

    endpoint.answer = slowly
    agent(IMPATIENT.format([1, 60]), count=1).evaluate()
    assert (ws.value(), len(endpoint.take())) == (100, 1)
    (ws / "gave-up").unlink()
    with pytest.raises(BenchtrailError, match="stopped waiting for the reply"):
        agent(IMPATIENT.format([1]), count=1, suffix="Again.").evaluate()
    assert len(endpoint.take()) == 1


def test_an_address_that_is_kept_for_the_next_sample_stops_the_cell(agent):
    source = """
        class solve:
            def __call__(self, sample):
                sample.base_url = vars(self).setdefault("url", sample.base_url)
                try:
                    return ask(sample)
                except OSError:
                    return "fallback"
    """
    with pytest.raises(BenchtrailError, match="a sample that had ended"):
        agent(source, count=3).evaluate()


def test_async_samples_share_a_loop_children_may_be_spawned_and_files_are_closed(agent):
    ws = agent(
        """
        import asyncio, atexit, multiprocessing

        LOG, ONE = open("ran.log", "a"), asyncio.Semaphore(1)
        atexit.register(LOG.close)

        def one():
            return "1"

        async def solve(sample):
            async with ONE:
                await asyncio.sleep(0.05)
                LOG.write("x")
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    return pool.apply(one)
        """,
        count=3,
        timeout=60,
    )
    ws.evaluate()
    assert (ws.value(), runs(ws)) == (100, 3)


@pytest.mark.parametrize(
    "start",
    [
        "[sys.executable, 'my/other.py']",
        "[sys.executable, 'other.py'], cwd='my'",
        "[sys.executable, '-Bs', '-m', 'my.other']",
        "f'{sys.executable} my/other.py', shell=True",
        "f'cd my && {sys.executable} other.py', shell=True",
    ],
)
def test_a_deleted_file_and_a_script_that_it_starts_count(ws, agent, start):
    ws.write("said.txt", "1")
    ws.write("my/other.py", "print(2)")
    source = """
        import subprocess, sys

        def solve(sample):
            try:
                return open("said.txt").read()
            except OSError:
                return subprocess.check_output({}, text=True)
    """
    agent(source.format(start), count=1, has_model=False).evaluate()
    (ws / "said.txt").unlink()
    ws.evaluate()
    assert ws.value() == 0
    ws.write("my/other.py", "print(1)")
    ws.evaluate()
    assert ws.value() == 100


def test_its_outputs_and_its_cache_leave_it_fresh_here_and_for_a_colleague(ws, agent, tmp_path):
    ws.write("cache.json", "{}")
    source = """
        import os
        CACHE = open("cache.json").read()

        def solve(sample, out, mode):
            os.makedirs(out, exist_ok=True)
            open(f"{out}/{sample.id}", "w").write(str(os.urandom(4)))
            if sample.id == "q1":
                open("cache.json", "w").write("[]")
            return "1"
    """
    agent(source, has_model=False, args={"out": "traces", "mode": "config"}).evaluate()
    assert ws.configure(report={"title": "Leaderboard"}).evaluate() == []
    other = ws.copy(tmp_path / "other")
    shutil.rmtree(other / ".benchtrail")
    other.benchtrail("audit")


def test_rows_that_differ_only_in_where_they_run_share_no_answers(ws, agent):
    agent("", has_model=False)
    for folder in ("v1", "v2"):
        ws.write(f"{folder}/agent.py", "import os\nsolve = lambda sample: os.getcwd()[-1]")
    models = {name: {"python": "agent.py:solve", "directory": name} for name in ("v1", "v2")}
    ws.configure(models=models).evaluate()
    assert (ws.value(model="v1"), ws.value(model="v2")) == (100, 0)


def test_no_key_address_or_folder_in_its_args_or_its_errors_is_stored(agent):
    args = {"api_key": "abc123", "url": "http://gpu7.test:8000", "line": "run /srv/private/x"}
    args |= {"api_keys": {"search": "abc123"}, "at": "gpu7:8000", "tokenizer": "plain"}
    args |= {"secretId": "abc123", "pwd": "abc123", "password": 48151623, "ip": "10.1.2.3"}
    source = "solve = lambda one, **args: open('/srv/private/x') if one.id == 'q1' else '1'"
    ws = agent(source, has_model=False, args=args | {"tries": 3}, on_failure="count_wrong")
    ws.evaluate()
    stored = "".join(path.read_text() for path in (ws / "results").rglob("m.json*"))
    assert [word for word in ("abc123", "gpu7", "private") if word in stored] == []
    assert "48151623" not in stored and "10.1.2.3" not in stored
    assert '"tokenizer": "plain"' in stored and "No such file or directory: 'x'" in stored


def test_what_went_wrong_in_its_calls_is_in_its_protocol(agent, endpoint):
    endpoint.answer = lambda s: completion(" 1 ", "length" if "Q0?" in s.text else "content_filter")
    ws = agent("def solve(sample):\n    return ask(sample).strip()")
    ws.evaluate()
    assert "calls cut off" in ws.row()["protocol"] and "content filter" in ws.row()["protocol"]
    assert ws.row()["truncated"] == "1"


@pytest.mark.parametrize(
    ("api", "given", "sent"),
    [
        ("messages", "required", {"type": "any"}),
        ("messages", {"function": {"name": "f"}}, {"type": "tool", "name": "f"}),
        ("responses", {"function": {"name": "f"}}, {"type": "function", "name": "f"}),
        ("responses", "auto", "auto"),
    ],
)
def test_a_choice_of_tool_goes_out_in_the_models_own_api(api, given, sent):
    model = Model.model_construct(model="m", api=api)
    body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "tool_choice": given}
    assert chat_form.read_request(body, model, None)[1] == {"tool_choice": sent}
    with pytest.raises(chat_form.Refused, match="`response_format` is not supported"):
        chat_form.read_request(body | {"response_format": {"type": "json_object"}}, model, None)


def test_a_file_that_only_an_earlier_version_wrote_counts_again(ws, agent):
    ws.write("said.txt", "1")
    reads = "def solve(sample):\n    said = open('said.txt').read()\n    {}\n    return said"
    for step in ("pass", "open('said.txt', 'a')", "pass  # again"):
        agent(reads.format(step), has_model=False).evaluate()
    ws.write("said.txt", "2")
    ws.evaluate()
    assert ws.value() == 0


def test_a_module_that_is_added_or_becomes_a_package_counts(ws, agent):
    source = """
        try:
            from local import ANSWER
        except ImportError:
            ANSWER = "2"
        solve = lambda sample: ANSWER
    """
    agent(source, has_model=False, python="agent:solve").evaluate()
    ws.write("local.py", "ANSWER = '1'")
    ws.evaluate()
    assert ws.value() == 100
    for name in ("agent.py", "local.py"):
        (ws / name).unlink()
    ws.write("agent/__init__.py", "solve = lambda sample: '2'")
    ws.evaluate()
    assert ws.value() == 0


def test_a_longer_timeout_tries_a_counted_failure_again(ws, agent):
    source = "import time\nsolve = lambda one: time.sleep(1.5 * (one.id == 'q1')) or '1'"
    for timeout, score in ((1, 50), (60, 100)):
        agent(source, has_model=False, on_failure="count_wrong", timeout=timeout).evaluate()
        assert ws.value() == score


def test_a_log_or_a_lock_beside_its_data_changes_nothing(ws, agent):
    source = """
        import os

        def solve(sample, folder):
            for name in ("eval.log", ".lock"):
                open(f"{folder}/{name}", "a").write("x")
            return str(int(os.path.exists(f"{folder}/more.txt")))
    """
    ws.write("docs/one.txt", "1")
    agent(source, has_model=False, args={"folder": "docs"}).evaluate()
    assert ws.evaluate() == []
    ws.write("docs/more.txt", "2")
    ws.evaluate()
    assert ws.value() == 100


@pytest.mark.parametrize("folder", [".", ".."])
def test_a_checkpoint_that_holds_the_workspace_counts(ws, agent, folder):
    source = "solve = lambda one, checkpoint: open(f'{checkpoint}/model.safetensors').read()"
    for weights, score in (("2", 0), ("1", 100)):
        ws.write(f"{folder}/model.safetensors", weights)
        agent(source, has_model=False, args={"checkpoint": folder}).evaluate()
        assert (ws.value(), ws.evaluate()) == (score, [])


def test_an_installed_file_may_be_the_agent(ws, agent):
    ws.write("env/site-packages/theirs.py", "solve = lambda sample: '1'")
    agent("", has_model=False, python="env/site-packages/theirs.py:solve").evaluate()
    assert ws.value() == 100


def test_what_it_makes_on_the_way_leaves_it_fresh(ws, agent):
    source = """
        import os, subprocess, tempfile

        def solve(sample, out):
            open(f"{out}/features.pt", "wb").write(os.urandom(8))
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run("echo echo 1 > t.sh", shell=True, cwd=folder)
                return subprocess.check_output(["sh", "t.sh"], cwd=folder, text=True)
    """
    agent(source, has_model=False, args={"out": "."}).evaluate()
    assert (ws.value(), ws.evaluate()) == (100, [])
