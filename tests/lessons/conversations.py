"""Short sessions for the tests of lessons."""

import json


def user(text):
    return {"role": "user", "text": text}


def assistant(text):
    return {"role": "assistant", "text": text}


def ran(command, ok=True, output=""):
    return {"role": "tool", "tool": "Bash", "command": command, "ok": ok, "text": output}


def edited(path):
    return {"role": "tool", "tool": "Edit", "ok": True, "files": [path], "changed": [path]}


def events(session, *turns, first=0):
    turns = [user(turn) if isinstance(turn, str) else turn for turn in turns]
    return [
        {"session": session, "id": f"e{at}", "time": f"2026-03-04T10:{at // 60:02}:{at % 60:02}Z", **turn}
        for at, turn in enumerate(turns, first)
    ]


def talk(ws, session, *turns, first=0):
    ws.record(events(session, *turns, first=first))
    ws.drain(wait=True)


def waiting(ws):
    return ws.review()["candidates"]


def proposal(passage, quote, text, **options):
    return json.dumps({"passage": passage["id"], "quote": quote, "text": text, **options})
