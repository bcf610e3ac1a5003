"""The real SDK against a loopback server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from basecoat.lessons import claude_api
from tests.lessons.conversations import talk, waiting

GOOD = {"category": "insight", "concepts": ["git", "made-up"], "importance": 0.25}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        notes = json.loads(request["messages"][0]["content"])
        self.server.asked.append(notes)
        reply = self.server.replies.pop(0) if self.server.replies else json.dumps([GOOD] * len(notes))
        message = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": reply}]}
        body = json.dumps(message).encode()
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.replies = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("BASECOAT_CLAUDE_ENABLED", "true")
        monkeypatch.setattr(claude_api, "BACKOFF_SECONDS", 0)
        yield server
        server.shutdown()


def test_a_project_cannot_turn_it_on(project, server, monkeypatch):
    monkeypatch.delenv("BASECOAT_CLAUDE_ENABLED")
    project.write(".basecoat/config.yaml", "claude:\n  enabled: true\n")
    talk(project.ws, "s", "Never push to main.")
    project.ws.learn()
    assert (waiting(project.ws)[0]["category"], server.asked) == ("anti-pattern", [])


def test_each_lesson_is_sent_once_redacted_and_never_by_a_drain(project, server, monkeypatch):
    monkeypatch.setenv("BASECOAT_PRIVACY", "allow")
    talk(project.ws, "s", "Never push to main.\nAlways email releases to ada.lovelace@fastmail.com first.")
    assert server.asked == []
    project.ws.learn()
    (lesson,) = waiting(project.ws)
    assert (lesson["category"], lesson["concepts"], lesson["importance"]) == ("insight", ["git"], 0.25)
    assert server.asked == [["Never push to main."]]


@pytest.mark.parametrize(
    "bad", [529, "Sure!", "[]", "[1]", json.dumps([GOOD | {"category": "law"}]), json.dumps([GOOD | {"importance": 7}])]
)
def test_a_failure_or_a_bad_reply_is_retried(project, server, bad):
    talk(project.ws, "s", "Never push to main.")
    server.replies = [bad]
    assert (waiting(project.ws)[0]["category"], len(server.asked)) == ("insight", 2)


@pytest.mark.parametrize(("status", "calls"), [(500, 3), (401, 1)])
def test_the_breaker_stays_open_across_runs_and_the_rules_answer(project, server, monkeypatch, status, calls):
    talk(project.ws, "s", "Never push to main.")
    server.replies = [status] * calls
    for _ in range(2):
        result = project.ws.review()
        assert (result["candidates"][0]["category"], len(server.asked)) == ("anti-pattern", calls)
        assert "paused" in result["degraded"][0]
    monkeypatch.setattr(claude_api, "PAUSE_SECONDS", 0)
    assert waiting(project.ws)[0]["category"] == "insight"


def test_calls_are_capped_retries_included(project, server, monkeypatch):
    monkeypatch.setenv("BASECOAT_CLAUDE_MAX_CALLS", "2")
    talk(project.ws, "s", *(f"Never use tool{number}." for number in range(claude_api.BATCH + 5)))
    server.replies = [500]
    assert "5 lessons wait" in project.ws.learn()["degraded"][0]
    assert len(server.asked) == 2
