import base64
import socket
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.errors import UnsafeError
from basecoat.jobs import checking
from basecoat.org import remotes
from basecoat.org.mirror import Patience
from basecoat.org.sync import Sync
from tests.org.team import http_server

PASSWORD = "open" + "sesame" * 2
BASIC = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()


@pytest.mark.parametrize(
    "url",
    [
        "ext::true",
        "fd::0",
        "-option",
        "--upload-pack=true",
        "ssh://-option/repo",
        "ssh://git@-option/repo",
        "git@example.com:-option",
        "helper://example.com/repo",
        "https://example.com/a\nb",
        f"https://ann:{PASSWORD}/x@example.com/repo",
        f"ann:{PASSWORD}@example.com:repo",
        "word",
        "https://",
        "file://",
        "",
    ],
)
def test_a_url_that_is_no_plain_address_is_refused(url, tmp_path):
    with pytest.raises(UnsafeError) as refusal:
        remotes.org_url(url, tmp_path)
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    ["git@example.com:acme/memory.git", "ssh://git@example.com:22/memory", "git://[::1]/m", "file:///srv/m.git"],
)
def test_ordinary_urls_stay_as_they_are(url, tmp_path):
    assert remotes.without_credentials(remotes.org_url(url, tmp_path)) == url


@given(st.text("abc:@%+=!", min_size=1), st.sampled_from(["http", "https", "ssh"]))
def test_no_password_survives(password, scheme):
    remote = remotes.Remote(f"{scheme}://ann:{password}@example.com/m", Path())
    assert remote.shown == f"{scheme}://{'ann@' * (scheme == 'ssh')}example.com/m"


def test_a_refused_url_in_the_settings_is_reported_everywhere_and_stops_no_usage(team):
    ann = team.founder
    ann.write(".basecoat/config.yaml", "org.url: 'ext::true'\n")
    ann.use("db:retry", "one")
    assert "cannot be the org repository" in ann.run("sync", code=1).stderr
    assert team.remote.refs() == [ann.ref]
    assert "cannot be the org repository" in ann.ws.org_status()["error"]
    assert checking.org_problems(ann.ws)[0][:2] == (".basecoat/config.yaml", "error")


def test_the_variable_takes_owner_and_repo_and_insteadof_applies(team, org, monkeypatch):
    ann = team.founder
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("BASECOAT_SHARED_MEMORY_REPO", "acme/org")
    ann.git("config", f"url.{team.folder}/.insteadOf", "https://github.com/acme/")
    ann.git("remote", "set-url", "origin", "https://github.com/acme/project.git")
    assert ann.sync()["org"]["url"] == "https://github.com/acme/org.git"
    assert ann.finds("lockfile hash") == ["org/ci:cache"]


def test_a_relative_org_url_counts_from_the_project(team, org):
    team.founder.write(".basecoat/config.yaml", "org:\n  url: ../org.git\n")
    assert team.founder.json("sync", cwd=".basecoat")["org"]["changed"] == 2


def test_connect_contacts_nobody_and_commits_no_credentials(team):
    with http_server(team.folder, BASIC) as (url, seen):
        done = team.founder.run("org", "connect", url.replace("//", f"//ann:{PASSWORD}@") + "/org.git")
    assert team.founder.read(".basecoat/config.yaml") == f'org.url: "{url}/org.git"\n'
    assert PASSWORD not in done.stdout + done.stderr and seen == []


def test_check_finds_credentials_written_into_the_settings(team):
    team.founder.write(".basecoat/config.yaml", f"org.url: https://ann:{PASSWORD}@example.com/m.git\n")
    assert "holds credentials" in checking.org_problems(team.founder.ws)[0][2]


def test_credentials_in_a_url_work_and_are_never_shown_or_stored(team, org):
    ann = team.founder
    with http_server(team.folder, BASIC) as (url, _):
        url = url.replace("//", f"//ann:{PASSWORD}@")
        ann.git("remote", "set-url", "origin", f"{url}/project.git")
        env = {"BASECOAT_SHARED_MEMORY_REPO": f"{url}/org.git"}
        ann.use("db:retry", "one")
        runs = [ann.run("sync", env=env)]
    runs += [ann.run("sync", "--json", env=env, code=1), ann.run("status", "--json", env=env)]
    assert team.remote.refs() == [ann.ref]
    assert not [done for done in runs if PASSWORD in done.stdout + done.stderr]
    stored = [path for top in (ann.home, ann.root / ".git/basecoat") for path in top.rglob("*") if path.is_file()]
    assert not [path for path in stored if PASSWORD.encode() in path.read_bytes() + bytes(path)]


@pytest.mark.parametrize("place", ["local", "global", "included"])
def test_the_header_that_a_ci_checkout_leaves_is_sent_once(team, place):
    ci = team.join("ci", "--depth=1")
    team.founder.use("db:retry", "one")
    team.founder.sync()
    included = team.folder / "credentials.config"
    ci.git("config", f"includeIf.gitdir:{ci.root}/.git.path", included)
    with http_server(team.folder, BASIC) as (url, _):
        ci.git("remote", "set-url", "origin", f"{url}/project.git")
        where = f"--file={included}" if place == "included" else f"--{place}"
        ci.git("config", where, f"http.{url}/.extraheader", f"AUTHORIZATION: {BASIC}")
        assert ci.sync()["usage"]["contributors"] == 1


def test_the_projects_own_header_is_not_sent_to_the_org_and_no_password_is_asked(team, org):
    ann = team.founder
    ann.git("config", "http.extraheader", f"Authorization: {BASIC}")
    with http_server(team.folder, BASIC) as (url, seen):
        ann.ws.org_connect(f"{url}/org.git")
        assert "prompts disabled" in ann.ws.sync()["errors"][0]
        assert ann.sync(org=False)["org"] is None
    assert seen == [[]]


def test_a_remote_that_never_answers_is_given_up(team):
    team.founder.sync()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"git://127.0.0.1:{silent.getsockname()[1]}/project.git"
        team.founder.git("config", f"url.{url}.insteadOf", team.remote.root.as_uri())
        assert "gave no answer" in Sync(team.founder.ws.catalog(), Patience(0.3)).run()["errors"][0]


def test_a_credential_helper_that_the_clone_sets_again_still_answers(team):
    ann, helper = team.founder, f"!f() {{ echo username=ann; echo password={PASSWORD}; }}; f"
    ann.git("config", "--global", "credential.helper", helper)
    for value in ("", helper):
        ann.git("config", "--add", "credential.helper", value)
    ann.use("db:retry", "one")
    with http_server(team.folder, BASIC) as (url, _):
        ann.git("remote", "set-url", "origin", f"{url}/project.git")
        assert ann.sync()["usage"]["pushed"]


def test_the_clones_own_ssh_command_push_url_and_choice_of_remote_apply(team):
    ann = team.founder
    ann.git("config", "core.sshCommand", """f() { sh -c "$2"; }; f""")
    ann.git("config", "ssh.variant", "simple")
    ann.git("remote", "add", "team", f"git@localhost:{team.remote.root}")
    ann.git("remote", "set-url", "origin", team.folder / "missing.git")
    ann.git("config", "basecoat.remote", "team")
    ann.use("db:retry", "one")
    ann.git("config", "remote.team.pushurl", "no-pushing")
    assert "was not shared" in ann.sync()["warnings"][0]
    ann.git("config", "--unset", "remote.team.pushurl")
    assert ann.sync()["usage"]["pushed"]
