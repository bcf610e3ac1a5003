"""The real SDK against a loopback server that answers as the Messages API is documented to."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import pytest

from basecoat.cli import learning
from basecoat.errors import BasecoatError
from tests.lessons.conversations import talk, waiting

pytestmark = pytest.mark.skipif(not find_spec("anthropic"), reason="needs the SDK")

SAID = "the schema is a snapshot, mail ada.lovelace@fastmail.com"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked.append(request)
        status, body = self.server.errors.pop(0) if self.server.errors else (200, self.message(request))
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.send_header("retry-after", "7")
        self.end_headers()
        self.wfile.write(data)

    def message(self, request):
        batch = request["messages"][0]["content"]
        ids = re.findall(r"(session/\w+).*\n  > the schema", batch)
        found = [{"passage": id, "quote": "is a snapshot", "text": "Never edit the schema.", "when": []} for id in ids]
        stop = self.server.stop if "troublesome" in batch else "end_turn"
        content = [{"type": "text", "text": json.dumps({"proposals": found})}] if stop == "end_turn" else []
        return {"id": "msg_1", "type": "message", "role": "assistant", "content": content, "stop_reason": stop}

    def log_message(self, *_):
        pass


def error(status, kind, message):
    return status, {"type": "error", "error": {"type": kind, "message": message}}


@pytest.fixture
def server(project, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.errors = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("BASECOAT_PRIVACY", "allow")
        talk(project.ws, "s", SAID)
        yield server
        server.shutdown()


def test_only_learn_spends_tokens_and_a_project_cannot_turn_it_on(project, server, monkeypatch):
    project.write(".basecoat/config.yaml", "claude:\n  enabled: true\n")
    assert project.json("learn")["passages"]
    monkeypatch.setenv("BASECOAT_CLAUDE_ENABLED", "true")
    project.ws.maintain()
    assert project.json("learn")["passages"]
    assert "session/" in project.run("learn").stdout
    assert (waiting(project.ws), server.asked) == ([], [])
    assert "1 proposal" in project.run("learn", "--claude").stdout


@pytest.mark.parametrize(("answer", "calls"), [(False, 0), (True, 1)])
def test_with_the_setting_a_terminal_is_asked_first(project, server, monkeypatch, answer, calls):
    monkeypatch.setenv("BASECOAT_CLAUDE_ENABLED", "true")
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(learning, "is_interactive", lambda: True)
    monkeypatch.setattr(learning.typer, "confirm", lambda question, err: answer)
    learning.learn()
    assert len(server.asked) == calls


def test_each_passage_is_sent_once_redacted_and_with_a_schema(project, server):
    for _ in range(2):
        project.ws.learn_with_claude()
    (request,) = server.asked
    assert "fastmail" not in json.dumps(request)
    assert request["output_config"]["format"]["type"] == "json_schema"
    assert ([one["text"] for one in waiting(project.ws)], project.ws.memories()) == (["Never edit the schema."], [])


def test_a_retry_waits_as_long_as_the_api_says(project, server, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.errors = [error(429, "rate_limit_error", "Slow down"), error(529, "overloaded_error", "Overloaded")]
    assert len(project.ws.learn_with_claude()["proposals"]) == 1
    assert waits == [7, 7]


@pytest.mark.parametrize(
    "failure",
    [error(404, "not_found_error", "model: claude-x"), error(400, "invalid_request_error", "Your credit is too low")],
)
def test_an_error_is_told_in_the_apis_words_and_loses_nothing(project, server, failure):
    server.errors = [failure]
    with pytest.raises(BasecoatError, match=failure[1]["error"]["message"]):
        project.ws.learn_with_claude()
    assert (len(server.asked), len(project.ws.learn()["passages"])) == (1, 1)


@pytest.mark.parametrize("stop", ["refusal", "max_tokens"])
def test_an_unfinished_answer_costs_only_the_passage_that_caused_it(project, server, stop):
    server.stop = stop
    talk(project.ws, "t", "a troublesome thing to be asking for")
    result = project.ws.learn_with_claude()
    assert (len(result["proposals"]), result["judged"], len(server.asked)) == (1, 2, 3)
    assert stop in result["degraded"][0]


def test_calls_are_capped(project, server, monkeypatch):
    monkeypatch.setenv("BASECOAT_CLAUDE_MAX_CALLS", "2")
    talk(project.ws, "t", *(f"make page {number} load a bit faster" for number in range(4)))
    assert "3 passages left" in project.ws.learn_with_claude(budget=1)["degraded"][0]
    assert len(server.asked) == 2
