"""A `serve` command: serve.py PORT NOTES [SECONDS]. It notes its start and each request."""

import os
import sys
import time

from endpoint import Endpoint

port, notes, *delay = sys.argv[1:]


def note(what):
    with open(notes, "a") as file:
        print(what, os.getpid(), time.time(), file=file)


def answer(seen):
    note("request")
    time.sleep(float(delay[0]) if delay else 0)
    return f"Answer: {len(seen.text)}"


note("start")
print("arguments:", sys.argv, "key:", os.environ.get("SERVED_KEY"), flush=True)
Endpoint(answer, int(port)).serve_forever()
