"""Bare repositories, and people who each have a clone and a home folder."""

import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from basecoat import Workspace
from basecoat.ladder import usage_store
from tests.support import Project

USAGE = "refs/basecoat/usage/"
RETRY = "Retry a deadlocked transaction with jittered backoff."
CACHE = "Put the lockfile hash in every dependency cache key."


def org_memory(subject, pattern, created="2099-01-01", evidence="- Seen in three services."):
    header = f"---\nsubject: {subject}\ncategory: convention\ncreated: {created}\n---\n\n"
    return f"{header}# Title\n\n## Pattern\n\n{pattern}\n\n## Evidence\n\n{evidence}\n"


class Person(Project):
    def __init__(self, root, home):
        super().__init__(root)
        self.home = home

    @property
    def ws(self):
        os.environ["BASECOAT_HOME"] = str(self.home)
        return Workspace(self.root)

    def run(self, *args, env=None, **options):
        return super().run(*args, env={"BASECOAT_HOME": str(self.home), **(env or {})}, **options)

    def use(self, id, *sessions):
        ws = self.ws
        for session in sessions:
            ws.count([ws.catalog().get(id)] if id else [], session=session)

    def sync(self, **options):
        result = self.ws.sync(**options)
        assert not result["errors"]
        return result

    def publish(self):
        self.commit()
        self.git("push", "-q", "origin", "HEAD")

    def finds(self, query):
        return [hit["id"] for hit in self.ws.lookup(query, count=False)["hits"]]

    @property
    def ref(self):
        return USAGE + usage_store.contributor(self.ws.repo)


class Bare(Project):
    @classmethod
    def create(cls, root):
        root.mkdir()
        bare = cls(root)
        bare.git("init", "-q", "--bare", "--template=")
        bare.git("config", "receive.fsckObjects", "true")
        return bare

    def refs(self, prefix=USAGE):
        return self.git("for-each-ref", "--format=%(refname)", prefix).split()

    def refuse_pushes(self):
        self.write("hooks/pre-receive", "#!/bin/sh\necho read only >&2\nexit 1\n").chmod(0o755)

    def plant(self, ledgers):
        """Create a usage ref for each name, holding these bytes as its ledger."""
        stream = b"".join(
            b"commit %s\ncommitter x <> 0 +0000\ndata 0\nM 100644 inline ledger.json\ndata %d\n%s\n"
            % ((USAGE + name).encode(), len(content), content)
            for name, content in ledgers.items()
        )
        subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=self.root, input=stream, check=True)


class Team:
    def __init__(self, folder):
        self.folder = folder
        self.remote = Bare.create(folder / "project.git")
        self.founder = self.join("founder")
        self.founder.write(".basecoat/memories/db/retry.md", f"---\nsubject: db:retry\n---\n{RETRY}\n")
        self.founder.write(".basecoat/memories/ui/colour.md", "Take every colour from the theme tokens.\n")
        self.founder.publish()

    def join(self, name, *flags, url=None):
        Project(self.folder).git("clone", "-q", *flags, url or self.remote.root.as_uri(), name)
        return Person(self.folder / name, self.folder / f"{name}-home")

    def start_org(self):
        self.org_remote = Bare.create(self.folder / "org.git")
        steward = self.join("steward", url=self.org_remote.root)
        steward.write("hot-index.md", "# Org memory\n")
        steward.write("memories/ci/cache.md", org_memory("ci:cache", CACHE))
        steward.publish()
        self.founder.ws.org_connect(str(self.org_remote.root))
        self.founder.publish()
        return steward


@contextmanager
def http_server(folder, authorization):
    """Serve the repositories in a folder on loopback. Yields the URL, and the Authorization headers of each request."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers.get_all("Authorization", []))
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if seen[-1] != [authorization]:
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\nContent-Length: 0\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            env = {
                "GIT_PROJECT_ROOT": str(folder),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "REMOTE_USER": "someone",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
            }
            done = subprocess.run(["git", "http-backend"], input=body, env=os.environ | env, capture_output=True)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()
