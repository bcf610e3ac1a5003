import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from basecoat import events
from basecoat.http import schemas
from basecoat.http.gate import MAX_BODY_BYTES
from basecoat.ladder import usage_log, usage_store

EVENT = {"session": "s", "id": "1", "role": "user", "text": "Ask ada@corp-mail.io about the walrus zqsession"}
ROUTES = [("POST", "/api/v1/experience"), ("POST", "/api/v1/context"), ("GET", "/report"), ("GET", "/metrics")]


def test_requests_need_a_token_a_local_host_and_a_bounded_body(project, serve):
    server = serve()
    for method, route in ROUTES:
        assert server.stranger.request(method, route).status_code == 401
        assert server.stranger.request(method, route, headers={"Authorization": "Bearer no"}).status_code == 401
        assert server.stranger.request(method, route, params={"token": server.token}).status_code == 401
        for header in ({"Host": "localhost.example"}, {"Origin": "http://localhost:1"}, {"Origin": "null"}):
            assert server.owner.request(method, route, headers=header).status_code == 403
        # A browser's saved password opens the report, and nothing else.
        with_password = server.stranger.request(method, route, auth=("any", server.token))
        assert with_password.status_code == (200 if route == "/report" else 401)
    assert server.stranger.get("/report").headers["www-authenticate"].startswith("Basic")
    assert server.owner.get("/metrics", headers={"Origin": server.url}).status_code == 200
    assert server.stranger.get("/healthz").json()["status"] == "ok"
    assert server.stranger.get("/healthz", headers={"Host": "site.example"}).status_code == 403
    assert {route for _, route in ROUTES} < set(server.stranger.get("/openapi.json").json()["paths"])

    long = b" " * (MAX_BODY_BYTES + 1)
    for body in (long, iter([long])):
        assert server.owner.post("/api/v1/experience", content=body).status_code == 413
    assert project.ws.session_list() == []
    if os.name != "nt":
        assert {Path(server.place[key]).stat().st_mode & 0o777 for key in ("token_from", "read_token_from")} == {0o600}


def test_the_read_only_token_sees_no_session_text_and_leaves_no_trace(project, serve):
    project.ws.remember("The walrus pool holds ten connections.", subject="db:walrus")
    mine = project.ws.remember("My walrus habit is zqpersonal.", subject="me:zqname", scope="personal")
    Path(mine["path"]).with_name("zqbroken.md").write_bytes(b"\xff")
    server = serve()
    server.send(EVENT | {"files": ["src/a.py"]})
    server.settle()
    assert {"zqsession", "zqpersonal", "zqbroken"} <= set(
        re.findall(r"zq\w+", json.dumps(server.context(query="walrus", count=False)))
    )

    asked = [{"query": "walrus pool", "privacy": "allow"}, {"files": ["src/a.py"]}, {"query": "unheard of"}]
    seen = [json.dumps(server.context(server.reader, **question, session="r")) for question in asked]
    seen += [server.reader.get(route).text for route in ("/report", "/metrics")]
    assert "db:walrus" in seen[0]
    assert "db:walrus" in seen[3]
    assert not re.search("zq(session|personal|name|broken)", "".join(seen))
    assert server.reader.get("/report", params={"private": "true"}).status_code == 403
    assert "zqpersonal" in server.owner.get("/report", params={"private": "true"}).text
    assert server.reader.post("/api/v1/experience", json=EVENT | {"id": "2"}).status_code == 403
    assert usage_store.CountsReader(project.ws.repo).refresh().sessions == 0
    assert usage_log.misses(project.ws.repo) == []
    assert len(project.ws.session_sql("from turns")) == 1


def test_a_request_can_tighten_privacy_but_never_loosen_it(project, serve, home):
    (home / "basecoat").mkdir()
    (home / "basecoat" / "config.yaml").write_text("privacy: allow\n")
    server = serve()
    server.send([EVENT, EVENT | {"id": "2", "privacy": "block"}])
    server.settle()

    def seen(privacy):
        return " ".join(hit["text"] for hit in server.context(query="walrus", privacy=privacy, count=False)["hits"])

    assert "ada@" in seen(None)
    assert ("ada@" in seen("redact"), "walrus" in seen("redact"), seen("block")) == (False, True, "")
    assert "ada@" in seen("allow")
    server.context(query="never heard of", privacy="block")
    assert usage_log.misses(project.ws.repo) == []

    project.write(".basecoat/config.yaml", "privacy: redact\n")
    server.send(EVENT | {"id": "3", "privacy": "allow"})
    server.until(lambda: server.context(query="walrus", privacy="allow")["stats"]["privacy"] == "redact")
    assert "ada@" not in seen("allow")
    kept = project.ws.session_sql("select privacy, text from turns where id != '1' order by id")
    assert [(row["privacy"], bool(row["text"])) for row in kept] == [("block", False), ("redact", True)]


def test_the_log_has_request_ids_and_no_token(serve):
    server = serve(env={"BASECOAT_TOKEN": os.urandom(16).hex()})
    assert server.owner.get("/metrics", headers={"X-Request-Id": "job-7"}).headers["x-request-id"] == "job-7"
    refused = server.stranger.get(f"/{server.token}?t={server.read_token}", headers={"X-Request-Id": server.token})
    server.send(EVENT)
    server.stop()
    log = server.log.read_text()
    assert "id=job-7 GET /metrics status=200" in log
    assert f"id={refused.json()['request_id']} GET other status=401" in log
    assert not any(text in log + str(server.place) for text in (server.token, server.read_token, "walrus", "Traceback"))


def test_a_port_in_use_is_explained(project, serve):
    port = serve().url.rpartition(":")[2]
    assert "--port" in project.run("serve", "--port", port, code=1).stderr


@pytest.mark.parametrize(
    "env", [{"BASECOAT_TOKEN": "two words"}, {"BASECOAT_TOKEN": "same-1", "BASECOAT_READ_TOKEN": "same-1"}]
)
def test_an_unusable_token_is_refused_without_being_shown(project, env):
    said = project.run("serve", "--port", "0", env=env, code=1).stderr
    assert "BASECOAT_TOKEN" in said
    assert env["BASECOAT_TOKEN"] not in said


def test_a_missing_extra_is_named(project):
    script = "import sys; sys.modules['uvicorn'] = None; from basecoat.cli import main; main(['serve', '--port', '0'])"
    done = subprocess.run([sys.executable, "-c", script], cwd=project.root, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "extra `server`" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_the_documented_event_has_only_keys_that_are_stored():
    assert set(schemas.Event.model_fields) <= set(events.Event._fields)
