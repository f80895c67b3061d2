"""ARMBench-VL's episodes."""

import importlib.util
import json
import shutil

import pytest
from PIL import Image

from benchtrail.benchmarks.armbench import load, sample, tools
from benchtrail.benchmarks.armbench.tools import index
from benchtrail.core import files
from benchtrail.core.errors import BenchtrailError
from benchtrail.core.hashing import hash_file
from benchtrail.core.workspace import Workspace

from support import read_lines
from support.agent import VERDICT, agent
from support.endpoint import Raw, error, event

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
needs_retrieval = pytest.mark.skipif(
    not importlib.util.find_spec("chromadb"), reason="needs the retrieval extra"
)


def configure(ws, endpoint, model=(), **settings):
    benchmark = {
        "type": "armbench",
        "source": "sample",
        "tools": True,
        "wording": "ours",
    } | settings
    return ws.configure(benchmarks={"arm": benchmark}, models={"m": endpoint.model(**dict(model))})


def episode(ws, task, sample_id="0"):
    return next(
        line
        for line in ws.lines("responses", "arm/m")
        if (line["task"], line["sample_id"]) == (task, sample_id)
    )


@pytest.mark.slow
def test_each_family_through_the_real_workflow_and_a_free_replay(ws, serve):
    endpoint = serve(agent)
    configure(ws, endpoint).config["benchmarks"]["plain"] = {"type": "armbench", "source": "sample"}
    ws.configure().snakemake()
    seen = [s for s in endpoint.take() if s.body["messages"][0]["role"] == "system"]
    assert len(seen) == 4 * (3 + 2 + 2)
    assert {message["role"] for s in seen for message in s.body["messages"]} == {
        "system",
        "user",
        "assistant",
    }
    zoomed = next(s for s in seen if "observation_2" in s.text)
    assert [zoomed.picture(at).size for at in range(3)] == [(1120, 1120), (560, 560), (336, 336)]
    assert "and more" not in zoomed.text
    assert episode(ws, load.DOCUMENTS)["turns"][1]["pages"] == [3]
    assert episode(ws, load.INSTRUCTIONS)["turns"][1]["text"] == "Check result: True"
    assert any("Use at most eight words." in s.text for s in seen)
    assert ws.value(benchmark="arm", task="average", metric="tool_calls") == 1.3333
    ws.commit()
    shutil.rmtree(ws / ".benchtrail")
    ws.snakemake("--forceall")
    assert endpoint.take() == [] and ws.call("git", "status", "--short") == ""
    assert "observation_2" in ws.benchtrail(
        "trace", "arm", "m", "--task", load.PERCEPTION, "--sample", "0"
    )
    assert ws.benchtrail("audit")


def test_an_interrupted_episode_resumes_at_its_turn(ws, serve):
    endpoint = serve(lambda seen: error(401, "expired") if seen.number == 2 else agent(seen))
    with pytest.raises(BenchtrailError):
        configure(ws, endpoint, tasks=[load.PERCEPTION], limit=1).evaluate()
    endpoint.answer = agent
    ws.evaluate()
    assert len(endpoint.seen) == 4 and endpoint.seen[2].body == endpoint.seen[3].body


def test_the_round_limit_and_malformed_calls(ws, serve):
    endpoint = serve('<tool_call>{"name": "nonsense", "arguments": {}}</tool_call>')
    configure(ws, endpoint, tasks=[load.PERCEPTION], samples=["0"], rounds=3).evaluate()
    line = episode(ws, load.PERCEPTION)
    assert (len(endpoint.seen), line["calls"], line["ended"]) == (4, 2, "round limit")
    assert (
        "Error: there is no tool" in endpoint.seen[1].text and "used all" in endpoint.take()[3].text
    )
    endpoint.answer = f"<tool_call>{{oops}}</tool_call>{VERDICT}"
    ws.configure(models={"m": endpoint.model("other")}).evaluate()
    assert (len(endpoint.seen), episode(ws, load.PERCEPTION)["ended"]) == (1, "malformed call")
    assert ws.row()["unparsed"] == "1"


@pytest.mark.parametrize("stream", [False, True])
def test_native_calls_against_a_strict_endpoint(ws, serve, stream):
    def strict(seen):
        for message in seen.body["messages"]:
            unsigned = message["role"] == "assistant" and not (
                message["tool_calls"][0].get("extra_content") == {"signature": "s"}
                and message["reasoning_details"]
            )
            if unsigned or (message["role"] != "user" and isinstance(message["content"], list)):
                return Raw(400, [{"error": {"code": 400}}])
        if isinstance(reply := agent(seen), str) or not stream:
            return reply
        message = reply["choices"][0]["message"]
        call, text = (
            message["tool_calls"][0] | {"index": 0},
            message["tool_calls"][0]["function"]["arguments"],
        )
        call["function"]["arguments"] = text[:9]
        rest = {"index": 0, "function": {"arguments": text[9:]}}
        return Raw(
            200, [event(**message | {"tool_calls": [call]}), event("tool_calls", tool_calls=[rest])]
        )

    endpoint = serve(strict)
    configure(
        ws, endpoint, {"stream": stream}, tools="native", tasks=[load.PERCEPTION], limit=1
    ).evaluate()
    last = endpoint.seen[-1]
    assert [m["role"] for m in last.body["messages"]] == [
        "user",
        *["assistant", "tool", "user"] * 2,
    ]
    assert len(last.images) == 3
    assert last.body["tools"][0]["function"]["parameters"]["properties"]["bbox_2d"]["items"]
    assert ws.benchtrail("audit")


@pytest.mark.parametrize(
    "bad",
    [
        None,
        True,
        -1,
        10**400,
        1e308,
        "../../etc/passwd",
        "nan",
        [],
        [[]],
        {},
        ["a", None],
        [0, 0, 1e9, 1e9],
    ],
)
def test_bad_arguments_become_error_text(bad):
    image = {"sha256": "0", "format": "png", "width": 100, "height": 100}
    context = {"document": "doc", "pages": {"2": image}, "texts": {"text_0": "Hello."}}
    good = {"image": "original_image", "filename": "doc", "response": "text_0"}
    for family, members in tools.FAMILIES.items():
        scene = tools.Scene("arm", context | {"family": family}, {"original_image": image}, "new")
        for tool in members:
            assert tools.run(scene, tool.name, bad)["text"].startswith("Error")
            assert tools.run(scene, tool.name, dict.fromkeys(tool.parameters, bad))[
                "text"
            ].startswith("Error")
            if "query" not in tool.parameters:
                result = tools.run(
                    scene, tool.name, {name: good.get(name, bad) for name in tool.parameters}
                )
                assert (
                    result["text"].startswith(("Error", "Check result")) and "image" not in result
                )


@needs_retrieval
@pytest.mark.parametrize("ready_made", [False, True])
def test_a_query_finds_the_right_page(ws, serve, monkeypatch, ready_made):
    sample.draw(release := ws / "release")
    if ready_made:
        import chromadb

        from benchtrail.inference.embeddings import embedder

        monkeypatch.chdir(ws.root)
        pages = read_lines(release / load.PAGE_TEXTS)
        (release / load.PAGE_TEXTS).unlink()
        client = chromadb.PersistentClient(
            release / load.INDEX, chromadb.Settings(anonymized_telemetry=False)
        )
        client.create_collection("multi_pdf_clip_collection", embedding_function=None).add(
            ids=[json.dumps(page) for page in pages],
            embeddings=embedder(Workspace(), EMBEDDER).embed([page["text"] for page in pages]),
            metadatas=[{"source": page["source"], "page": str(page["page"])} for page in pages],
        )
        client.close()
    before = {name: hash_file(release / name) for name in files.names_under(release)}
    endpoint = serve(lambda seen: agent(seen, search=True))
    configure(
        ws, endpoint, source="release", tasks=[load.DOCUMENTS], samples=["1"], embedder=EMBEDDER
    ).evaluate()
    found = episode(ws, load.DOCUMENTS, "1")["turns"][3]["pages"]
    assert found[0] == 6 and len(found) == 5
    assert endpoint.seen[-1].picture(2).size == (5 * 560 + 4 * 8, 720)
    assert before == {name: hash_file(release / name) for name in files.names_under(release)}
    assert ws.benchtrail("audit")


@needs_retrieval
def test_a_page_embedder_in_a_folder_is_known_by_its_content(ws, serve):
    import torch
    from sentence_transformers import SentenceTransformer

    from benchtrail.inference.embeddings import embedder

    def pages_found():
        embedder.cache_clear()  # as each run is a new process
        index._collection.cache_clear()
        chosen = {"tasks": [load.DOCUMENTS], "samples": ["1"], "embedder": "mine"}
        configure(ws, endpoint, **chosen).evaluate()
        return episode(ws, load.DOCUMENTS, "1")["turns"][3]["pages"]

    endpoint, model = serve(lambda seen: agent(seen, search=True)), SentenceTransformer(EMBEDDER)
    model.save(str(ws / "mine"))
    before, _ = pages_found(), endpoint.take()
    ws.write("mine/README.md", "The same weights.")
    assert (pages_found(), endpoint.take()) == (before, [])
    torch.manual_seed(0)
    for parameter in model.parameters():
        parameter.data.normal_()
    model.save(str(ws / "mine"))
    assert pages_found() != before and endpoint.take()
    shutil.rmtree(ws / "mine")
    assert ws.benchtrail("audit") and ws.evaluate() == []


def test_a_huge_composite_is_shrunk_by_a_recorded_rule(ws, endpoint):
    sample.draw(ws / "release")
    Image.new("L", (10_000, 21_000), 200).save(
        ws / f"release/resources/{load.DOCUMENTS}/orchard_concat1_0.jpg"
    )
    configure(
        ws, endpoint, source="release", tools=False, tasks=[load.DOCUMENTS], samples=["2"]
    ).evaluate()
    assert endpoint.seen[0].picture().size == (2473, 5193)
    assert "images shrunk to 12845056 pixels" in ws.row()["protocol"]
