"""A solver turns a prompt into a line of responses: by one reply, a tool loop or a user's Python.

Each reads what it needs through `Answers`, so the same code sends, replays, plans and audits.
"""
