"""A scripted model server that speaks four makers' wire formats, and runs one client against itself.

`python stub_model.py JOB.json` must start in a network namespace of its own, so the client can reach nothing else. Each
request that offers tools takes the job's next step: a final text, or a tool's name and arguments.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8377
URL = f"http://127.0.0.1:{PORT}"
FULL = "This reply fills the context."


def anthropic(step, n):
    if isinstance(step, str):
        start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        start = {"type": "tool_use", "id": f"toolu_{n}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    message = {"id": f"msg_{n}", "type": "message", "role": "assistant", "model": "stub", "content": []}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": 100, "output_tokens": 1}}}
    yield {"type": "content_block_start", "index": 0, "content_block": start}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "usage": {"output_tokens": 10}, "delta": {"stop_reason": reason}}
    yield {"type": "message_stop"}


def chat(step, n):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{n}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    base = {"id": f"chatcmpl-{n}", "object": "chat.completion.chunk", "created": 1, "model": "stub"}
    tokens = 1_000_000 if step == FULL else 100
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    yield base | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]}
    yield base | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def responses(step, n):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": content}
    elif isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{n}", "name": step[0], "input": step[1]}
    else:
        namespace, _, name = step[0].rpartition("/")
        item = {"type": "function_call", "call_id": f"call_{n}", "name": name, "arguments": json.dumps(step[1])}
        item |= {"namespace": namespace} if namespace else {}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.created", "response": {"id": f"resp_{n}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{n}", "usage": usage}}


def gemini(step, n):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }


WIRES = {"/messages": anthropic, "/chat/completions": chat, "/responses": responses, "enerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, text, kind="application/json", code=200):
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.reply("{}", code=404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            return self.reply('{"input_tokens": 100, "totalTokens": 100}')
        wire = next((wire for end, wire in WIRES.items() if path.endswith(end)), None)
        if wire is None:
            return self.reply("{}", code=404)
        step = "Stub reply."
        if body.get("tools"):
            self.server.requests.append(body)
            step = self.server.steps.pop(0) if self.server.steps else step
        events = list(wire(step, os.urandom(6).hex()))
        if path.endswith(":generateContent"):
            return self.reply(json.dumps(events[0]))
        text = "".join((f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events)
        return self.reply(text + "data: [DONE]\n\n" * (wire is chat), "text/event-stream")


def raise_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to start a client outside a loopback-only network namespace")
    set_flags, up = 0x8914, 1
    with socket.socket() as probe:
        fcntl.ioctl(probe, set_flags, struct.pack("16sH22x", b"lo", up))


def main(file):
    job = json.loads(file.read_text())
    raise_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.steps, server.requests = job["steps"], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        return subprocess.run(job["argv"], env=job["env"], stdin=subprocess.DEVNULL, timeout=job["timeout"]).returncode
    finally:
        file.with_suffix(".requests").write_text(json.dumps(server.requests))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
