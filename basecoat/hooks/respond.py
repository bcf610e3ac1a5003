"""From a host's payload to our answer. Only the modules for that kind of event are loaded."""

import json

from basecoat import hosts
from basecoat.errors import BasecoatError
from basecoat.hooks import complain
from basecoat.hooks.payload import Call
from basecoat.repo import Repo


def respond(route: str, event: str, data: bytes) -> str:
    """Return the answer to one payload. `route` is the host that the hook was installed for."""
    payload = json.loads(data.decode("utf-8-sig", errors="replace"))
    if not isinstance(payload, dict):
        raise BasecoatError("the event on standard input must be a JSON object")
    call = Call(hosts.sender(route, payload), payload, event)
    if not call.session:
        complain(BasecoatError("the event has no `session_id`"))
    if not call.kind:
        return ""
    try:
        repo = Repo(call.cwd)
    except BasecoatError:
        return ""
    if call.kind == "pre-tool":
        from basecoat.hooks import pre_tool

        answer = pre_tool.answer(repo, call, payload, route)
    else:
        from basecoat.hooks.responder import Responder

        answer = Responder(repo, call).answer(route)
    return json.dumps(answer) if answer else ""
