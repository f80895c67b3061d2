"""Three scripted models on every kind of benchmark, for the page to show."""

from support.agent import agent
from support.endpoint import completion

MARKUP = '<img src=x onerror="document.title=1"></script><b>bold</b>'


def answer(seen):
    model = seen.body["model"]
    if model == "judge":
        return "The totals agree.\nVERDICT: yes"
    if "<start_of_" in seen.text:
        return agent(seen)
    if "Q0?" in seen.text:
        return completion(f"{MARKUP}\nAnswer: WRONGWORD", message={"reasoning": "PRIVATE THOUGHTS"})
    if model == "gamma" and len(seen.text) % 3 == 0:
        return completion("Let me think about", "length")
    if "Answer: ..." in seen.text:
        return "Answer: RIGHTWORD" if model == "alpha" or "Q1" in seen.text else "Answer: no"
    return f"I count them row by row, and get \\boxed{{{len(model) - 3}}}."


def configure(ws, endpoint):
    models = {
        name: endpoint.model(name, prices={"input": price, "output": 4 * price})
        for name, price in (("alpha", 5), ("beta", 2), ("gamma", 0.5))
    }
    models["gamma"] |= {"label": "Gamma <i>mini</i>", "params": {"max_tokens": 64}}
    benchmarks = ws.quiz(8, ["RIGHTWORD"] * 8) | {
        "nmr": {"source": "sample"},
        "zerobench": {"source": "sample", "judge": "judge", "repeats": 2},
        "mmtr": {"source": "sample"},
        "armbench": {"source": "sample", "tools": True},
    }
    return ws.configure(
        benchmarks=benchmarks, models=models, judges={"judge": endpoint.model("judge")}
    )
