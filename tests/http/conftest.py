"""Real servers on free loopback ports."""

import json
import os
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from tests.support import program


class Server:
    def __init__(self, project, log, *args, env=None):
        self.log = log
        with open(log, "ab") as file:
            self.process = subprocess.Popen(
                [*program(), "serve", "--port", "0", "--json", *args],
                cwd=project.root,
                env=os.environ | (env or {}),
                stdout=subprocess.PIPE,
                stderr=file,
            )
        self.place = json.loads(self.process.stdout.readline() or pytest.fail(log.read_text()))
        self.url = self.place["url"]
        self.token, self.read_token = (
            (env or {}).get(origin) or Path(origin).read_text().strip()
            for origin in (self.place["token_from"], self.place["read_token_from"])
        )
        self.owner, self.reader, self.stranger = map(self._client, (self.token, self.read_token, None))

    def _client(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        limits = httpx.Limits(max_connections=200)
        plain = {"trust_env": False, "verify": False}  # There is no TLS here, and certificates are slow to load.
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, limits=limits, **plain)

    def send(self, events):
        return self.owner.post("/api/v1/experience", json=events)

    def context(self, client=None, **asked):
        response = (client or self.owner).post("/api/v1/context", json=asked)
        assert response.status_code == 200, response.text
        return response.json()

    def metric(self, name):
        lines = self.reader.get("/metrics").text.splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(f"basecoat_{name} "))

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.05)

    def settle(self):
        self.until(lambda: not self.context(files=["none"])["stats"]["backlog"] and not self.metric("journal_backlog"))

    def stop(self):
        for client in (self.owner, self.reader, self.stranger):
            client.close()
        self.process.terminate()
        self.process.communicate(timeout=60)


@pytest.fixture
def serve(project, tmp_path):
    servers = []

    def start(*args, env=None):
        servers.append(Server(project, tmp_path / "server.log", *args, env=env))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            server.stop()
