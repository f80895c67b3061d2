import textwrap

import pytest

# Without the openai package, whose import takes longer than most of these tests.
ASK = """
def ask(sample, messages=None, **params):
    import json, urllib.request as web
    body = json.dumps({"model": sample.model, "messages": messages or sample.messages} | params)
    said = json.load(web.urlopen(f"{sample.base_url}/chat/completions", body.encode()))
    return said["choices"][0]["message"]["content"]
"""


@pytest.fixture
def agent(ws, endpoint):
    """Writes agent.py, which has `ask`, and makes its `solve` the model `m` of a quiz."""

    def configure(source, count=2, has_model=True, **entry):
        ws.write("agent.py", ASK + textwrap.dedent(source))
        entry = {"python": "agent.py:solve"} | (endpoint.model() if has_model else {}) | entry
        return ws.configure(benchmarks=ws.quiz(count), models={"m": entry})

    return configure
