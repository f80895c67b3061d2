"""An endpoint that answers after a set delay: mock.py PORT. The path gives the delay:
milliseconds, or `tail` for workload C."""

import asyncio
import itertools
import json
import math
import random
import sys
import time
import zlib

from aiohttp import web

spans: list[tuple[float, float]] = []
delays: list[float] = []
VARIED = [
    r"\boxed{1}",
    r"\boxed{2}",
    "Do not use the stairs.",
    "<answer>True. Answer 1 is better</answer>",
]
WORKING = "I look at the picture row by row, and note what each part of it shows. " * 12


def long_tailed(number: int) -> float:
    """By order of arrival, so that every client meets the same latencies."""
    rng = random.Random(number)
    return 20 if number % 100 == 49 else rng.lognormvariate(math.log(0.5), 0.8)


async def chat(request: web.Request) -> web.Response:
    start, mark = time.monotonic(), 0
    async for block in request.content.iter_any():
        mark = zlib.crc32(block, mark) if "varied" in request.path else 0
    delay = request.match_info["delay"]
    delays.append(seconds := long_tailed(len(delays)) if delay == "tail" else int(delay) / 1000)
    await asyncio.sleep(seconds)
    spans.append((start, time.monotonic()))
    text = f"{WORKING[: mark % 900]}\n{VARIED[mark // 900 % 4]}" if mark else "ANSWER: A"
    return completion({"role": "assistant", "content": text})


async def calling_python(request: web.Request) -> web.Response:
    """It runs a line of code so many times, and then answers."""
    start, messages = time.monotonic(), (await request.json())["messages"]
    turn = sum(message["role"] == "assistant" for message in messages)
    message = {"role": "assistant", "content": "ANSWER: A"}
    if turn < int(request.match_info["calls"]):
        function = {"name": "python", "arguments": json.dumps({"code": f"print({turn})"})}
        call = {"id": f"call{turn}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    spans.append((start, time.monotonic()))
    return completion(message)


def completion(message: dict) -> web.Response:
    ending = "tool_calls" if "tool_calls" in message else "stop"
    choice = {"index": 0, "message": message, "finish_reason": ending}
    usage = {"prompt_tokens": 900, "completion_tokens": 4, "total_tokens": 904}
    about = {"id": "1", "object": "chat.completion", "created": 0, "model": "mock"}
    return web.json_response(about | {"choices": [choice], "usage": usage})


async def report(request: web.Request) -> web.Response:
    """Requests since the last call, and how many were open on average from first to last."""
    whole = max(end for _, end in spans) - min(start for start, _ in spans) if spans else 1
    found = {"requests": len(spans), "open": sum(end - start for start, end in spans) / whole}
    changes = sorted(change for start, end in spans for change in ((start, 1), (end, -1)))
    most = max(itertools.accumulate(step for _, step in changes), default=0)
    found |= {"span": whole, "most": most, "delays": delays.copy()}
    found["gaps"] = [later[0] - earlier[1] for earlier, later in itertools.pairwise(spans)]
    spans.clear()
    delays.clear()
    return web.Response(text=json.dumps(found))


app = web.Application(client_max_size=1 << 26)
app.router.add_post("/python/{calls}/chat/completions", calling_python)
app.router.add_post("/{delay}/{style}/chat/completions", chat)
app.router.add_get("/report", report)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None, backlog=512)
