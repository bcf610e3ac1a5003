"""Listening, on loopback only."""

import logging
import os
import socket
from collections.abc import Callable

import uvicorn

from basecoat.errors import BasecoatError
from basecoat.http import app
from basecoat.http.bearer import Tokens
from basecoat.repo import Repo

ADDRESS = "127.0.0.1"


def serve(repo: Repo, port: int, max_backlog: int, ready: Callable[[dict[str, str]], None]) -> None:
    """Run until interrupted. `ready` gets the `url`, and where the tokens are, once requests can be sent."""
    repo.settings.require_version()
    tokens = Tokens(repo)
    config = uvicorn.Config(
        app.create(repo.root, tokens, max_backlog),
        ws="none",
        access_log=False,
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    handler, log = logging.StreamHandler(), logging.getLogger("basecoat.http")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    with _listen(port) as listener:
        url = f"http://{ADDRESS}:{listener.getsockname()[1]}"
        ready({"url": url, "token_from": tokens.full.origin, "read_token_from": tokens.read.origin})
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((ADDRESS, port), backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise BasecoatError(f"cannot listen on {ADDRESS}:{port}: {cause}; choose another with --port") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
