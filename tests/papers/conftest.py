import re

import pytest

from support.workspace import picture

RIGHT = {"best": 36, "good": 24, "near": 22, "poor": 6}  # how many of the first questions


@pytest.fixture
def study(ws, endpoint):
    """Four models on 40 questions, of which the odd ones are hard. It has yet to run."""
    ws.write("quiz/0.png", picture(0))
    rows = (
        {"id": n, "question": f"Q{n}?", "answer": "1", "image": "0.png", "level": level}
        for n, level in enumerate(["easy", "hard"] * 20)
    )
    ws.write_lines("quiz/questions.jsonl", rows)

    def answer(seen):
        is_right = int(re.search(r"Q(\d+)", seen.text)[1]) < RIGHT[seen.body["model"]]
        return f"Answer: {int(is_right)}"

    endpoint.answer = answer
    quiz = {"type": "custom", "source": "quiz", "slices": ["level"]}
    return ws.configure(
        benchmarks={"quiz": quiz}, models={name: endpoint.model(name) for name in RIGHT}
    )
