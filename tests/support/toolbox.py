"""A scripted model that calls the tools that it is given, in whichever form it is asked."""

import json

from support.endpoint import completion


def calling(*calls, answer="Answer: 1"):
    """Each call is a tool's name and its arguments."""

    def reply(seen):
        turn = sum(message["role"] == "assistant" for message in seen.body["messages"])
        if turn >= len(calls):
            return answer
        name, arguments = calls[turn]
        if "tools" not in seen.body:
            return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"c{turn}", "type": "function", "function": function}
        return completion(None, "tool_calls", {"tool_calls": [call]})

    return reply


def running(*cells):
    return calling(*(("python", {"code": code}) for code in cells))


def results(ws, cell="quiz/m", at=0):
    """The outputs of one sample's calls."""
    return [turn for turn in ws.lines("responses", cell)[at]["turns"] if "tool" in turn]
