import re

import pytest

from support.workspace import picture

COLOURS = ["red", "green", "blue", "white"]


def colour(number):
    return COLOURS[number % 4]


def answer(seen):
    """`ours` needs the image, `blind` knows the answers by heart, and `first` always says A. The
    judge accepts anything but a refusal."""
    model = seen.body["model"]
    if model == "grader":
        return f"VERDICT: {'no' if 'cannot' in seen.text else 'yes'}"
    number = int(re.search(r"Q(\d+)\?", seen.text)[1])
    if model == "ours" and not seen.images:
        return "I cannot see any picture."
    if not (options := dict(re.findall(r"(?m)^([A-D])\. (.*)", seen.text))):
        return "I cannot tell." if number % 10 == 0 else f"Answer: {colour(number + number % 2)}"
    letters = {text: letter for letter, text in options.items()}
    return f"Answer: {'A' if model == 'first' else letters[colour(number)]}"


@pytest.fixture
def exam(ws, endpoint):
    """`quiz` has options. In `open`, only the even questions are answered rightly."""
    endpoint.answer = answer
    ws.write("exam/0.png", picture(0))
    rows = [
        {"id": f"q{n}", "question": f"Q{n}?", "answer": colour(n), "image": "0.png"}
        for n in range(100)
    ]
    ws.write_lines("exam/open.jsonl", rows)
    ws.write_lines("exam/quiz.jsonl", [row | {"options": COLOURS} for row in rows[:24]])
    benchmarks = {
        "quiz": {"type": "custom", "source": "exam/quiz.jsonl", "scorer": "choice"},
        "open": {
            "type": "custom",
            "source": "exam/open.jsonl",
            "scorer": "judge",
            "judge": "grader",
        },
    }
    ws.config = {"judges": {"grader": endpoint.model("grader")}}
    ws.benchmarks = benchmarks

    def use(name, *models, **settings):
        entries = {model: endpoint.model(model) for model in models or ["ours"]}
        return ws.configure(benchmarks={name: benchmarks[name] | settings}, models=entries)

    ws.use = use
    return ws
