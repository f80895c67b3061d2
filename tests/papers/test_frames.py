"""What `Results.samples` tells of each reply."""

import benchtrail

from support.agent import agent
from support.endpoint import completion


def test_tokens_and_calls_are_of_the_whole_episode(ws, serve):
    armbench = {"source": "sample", "tools": True, "tasks": "fine_grained_perception", "limit": 1}
    ws.configure(benchmarks={"armbench": armbench}, models={"m": serve(agent).model()}).evaluate()
    (row,) = benchtrail.load(ws.root).samples.to_dicts()
    assert (row["prompt_tokens"], row["completion_tokens"], row["tool_calls"]) == (300, 30, 2)
    assert row["images"] and all((ws / path).is_file() for path in row["images"])


def test_what_is_not_known_is_null_and_an_axis_keeps_its_name(ws, serve):
    endpoint = serve(lambda _: completion("1", message={"reasoning_content": "Hm."}))
    ws.write_lines("theirs.jsonl", [{"sample_id": "q0", "response": "1"}])
    models = {
        "m": endpoint.model("{reasoning}", matrix={"reasoning": ["low"]}),
        "theirs": {"predictions": {"quiz/test": "theirs.jsonl"}},
    }
    ws.configure(benchmarks=ws.quiz(1), models=models).evaluate()
    samples = benchtrail.load(ws.root).samples
    assert samples["reasoning", "reply_reasoning", "prompt_tokens", "tool_calls"].rows() == [
        ("low", "Hm.", 100, 0),
        (None, None, None, None),
    ]


def test_an_agent_costs_what_its_calls_did(ws, endpoint):
    ask = "sample.client.chat.completions.create(model=sample.model, messages=sample.messages)"
    ws.write("agent.py", f"def solve(sample):\n    {ask}\n    {ask}\n    return '1'\n")
    models = {"m": endpoint.model(python="agent.py:solve")}
    ws.configure(benchmarks=ws.quiz(1), models=models).evaluate()
    assert benchtrail.load(ws.root).samples["prompt_tokens"].to_list() == [200]
