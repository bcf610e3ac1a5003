import os
import shutil

import pytest

from basecoat.errors import BasecoatError
from basecoat.jobs import checking
from tests.org.team import CACHE, RETRY

SEEN = ["Ended a weekly outage."]


@pytest.fixture
def gh(tmp_path, monkeypatch):
    """A PATH with git alone on it. Calling the fixture puts a stand-in for `gh` there."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "cat"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))

    def install(ending):
        (folder / "gh").write_text(f'#!/bin/sh\n(echo "$@"; cat) > "{folder}/called"\n{ending}\n')
        (folder / "gh").chmod(0o755)
        return folder / "called"

    return install


@pytest.fixture
def ann(team, org, gh):
    team.founder.sync()
    return team.founder


def branches(team):
    return team.org_remote.refs("refs/heads/basecoat/")


def test_given_cues_and_guards_are_shared_and_inferred_ones_are_not(team, ann):
    guards = [{"forbid-text": r"float\("}]
    ann.ws.remember("Keep money in cents.", subject="money:cents", when="code", guards=guards, apply_to="ledger/**")
    with pytest.raises(BasecoatError, match="guard for folders of this repository"):
        ann.ws.share("money:cents", evidence=SEEN)
    ann.ws.edit("money:cents", apply_to="**/*.py")
    assert ann.ws.remember("Always sign off your commits.", subject="git:sign")["inferred"]
    for id in ("money:cents", "git:sign"):
        ann.ws.share(id, evidence=SEEN)
    sent = "".join(team.org_remote.git("log", "-1", "--patch", branch) for branch in branches(team))
    assert (sent.count("+when:"), sent.count("- forbid-text:"), "inferred" in sent) == (1, 1, False)


def test_what_is_shown_is_what_is_pushed_and_the_org_accepts_it(team, org, ann):
    ann.write("src/ledger/post.py", "def post(): ...\n")
    text = "Round money once, at the very end.\n\nRounding each line drifts."
    ann.ws.remember(text, subject="money:rounding", cite=["src/ledger/post.py:1"], apply_to=["src/**", "**/*.py"])
    ann.use("money:rounding", "one", "two")
    main = team.org_remote.git("rev-parse", "main")
    shown = ann.run("share", "money:rounding", stdin="y\n").stdout
    (branch,) = branches(team)
    content = team.org_remote.git("show", f"{branch}:memories/money/rounding.md")
    assert content in shown and "Test <test@example.com>" in shown and "Open a pull request from" in shown
    assert "Used 2 times in 2 sessions" in content and "**/*.py" in content and "src/" not in content
    assert team.org_remote.git("rev-parse", "main", f"{branch}^").split() == [main, main]
    assert team.org_remote.git("diff", "--name-only", "main", branch) == "memories/money/rounding.md"
    org.git("pull", "-q", "origin", branch)
    assert org.json("check")["problems"] == []


def test_a_dry_run_contacts_nobody(team, ann):
    shutil.rmtree(team.org_remote.root)
    assert RETRY in ann.run("share", "db:retry", "--evidence", "Seen.", "--dry-run").stdout


@pytest.mark.parametrize("answer", ["", "n\n"])
def test_without_a_yes_nothing_leaves(team, ann, answer):
    assert "nothing was shared" in ann.run("share", "db:retry", "--evidence", "Seen.", stdin=answer, code=1).stderr
    assert branches(team) == []


def test_a_url_that_came_with_a_clone_needs_a_first_sync(team, org):
    bob = team.join("bob")
    with pytest.raises(BasecoatError, match="basecoat sync"):
        bob.ws.share("db:retry", evidence=SEEN)
    assert not bob.ws.repo.org_cache.exists()


def test_a_url_that_the_user_gave_needs_no_sync_and_gets_no_usage(team, org, gh):
    team.founder.use("db:retry", "one")
    assert team.founder.ws.share("db:retry")["pushed"]
    named = {"BASECOAT_SHARED_MEMORY_REPO": str(team.org_remote.root)}
    team.join("bob").run("share", "ui:colour", "--evidence", "Seen.", "--yes", env=named)
    assert len(branches(team)) == 2 and team.remote.refs() == team.org_remote.refs() == []


def test_evidence_may_be_stated_in_the_text(ann):
    ann.ws.remember("Warm a slot before swapping it.\n\nEvidence: two outages.", subject="ops:slots")
    assert "two outages" in ann.ws.share("ops:slots", dry_run=True)["content"]


def test_gh_opens_the_pull_request_and_sharing_again_adds_no_branch(team, ann, gh):
    called = gh("echo https://example.com/pull/7")
    result = ann.json("share", "db:retry", "--evidence", "Seen.", "--yes")
    assert result["pull_request"] == "https://example.com/pull/7"
    assert f"--base main --head {result['branch']} --title Add db:retry" in called.read_text()
    assert result["content"] in called.read_text()
    gh("echo please log in >&2; exit 4")
    again = ann.ws.share("db:retry", evidence=["Seen."])
    assert "please log in" in again["next"] and again["branch"] in again["next"]
    assert len(branches(team)) == 1


def test_a_github_url_gives_gh_the_repository_and_a_person_the_link(team, org, gh, monkeypatch):
    ann = team.founder
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    ann.git("config", f"url.{team.folder}/.insteadOf", "git@github.com:acme/")
    ann.ws.org_connect("git@github.com:acme/org.git")
    ann.sync()
    called = gh("exit 1")
    result = ann.ws.share("db:retry", evidence=SEEN)
    assert "--repo github.com/acme/org " in called.read_text()
    assert result["next"].endswith(f"https://github.com/acme/org/pull/new/{result['branch']}")


def test_the_policy_refuses_with_its_reason(team, ann):
    ann.write("src/billing/invoices.py", "")
    ann.git("remote", "set-url", "origin", "git@example.com:acme/payroll.git")
    cases = {
        "Keep it short. " * 20: "cut it to 200",
        "Totals live in src/billing/invoices.py only.": "points into this repository",
        "Totals live in `invoices.py` only.": "points into this repository",
        "Totals live under src/billing/.": "points into this repository",
        "See https://example.com/acme/payroll/wiki first.": "points into this repository",
        "As decided in #482, round up.": "points into this repository",
        "Read [the notes](../notes.md) first.": "points into this repository",
        "Deploy through https://deploy.acme.internal/go.": "cannot reach",
        "The script is /home/ann/bin/go.": "cannot reach",
        "Ask ann.lee@acme-payroll.com first.": "personal data",
        "Log in with gh" + "p_" + "aB3dE5fG7hJ9" * 3: "secret",
        CACHE.lower().replace("every", "every single"): "duplicates org/ci:cache",
    }
    for text, reason in cases.items():
        ann.write(".basecoat/memories/team/note.md", text)
        with pytest.raises(BasecoatError, match=reason):
            ann.ws.share("team:note", evidence=SEEN, dry_run=True)
    for options, reason in [
        ({}, "no evidence"),
        ({"subject": "retry", "evidence": SEEN}, "no namespace"),
        ({"subject": "ci:cache", "evidence": SEEN}, "duplicates"),
        ({"evidence": ["See src/billing/invoices.py"]}, "points into"),
    ]:
        with pytest.raises(BasecoatError, match=reason):
            ann.ws.share("db:retry", **options)
    assert branches(team) == []


def test_names_that_every_repository_has_are_not_private(ann):
    for path in (".github/workflows/ci.yml", "package.json", "tests/conftest.py", "src/main.py"):
        ann.write(path, "")
    text = "In .github/workflows, cache by package.json and/or conftest.py; see src/ and use #000000 in C#."
    ann.ws.remember(text, subject="ci:names")
    assert text in ann.ws.share("ci:names", evidence=SEEN, dry_run=True)["content"]


def test_a_personal_memory_leaves_only_when_named(team, ann):
    ann.ws.remember("Squash fixup commits before review.", subject="git:fixups", scope="personal")
    with pytest.raises(BasecoatError, match="did you mean me/git:fixups"):
        ann.ws.share("git:fixups", evidence=SEEN)
    assert ann.ws.share("me/git:fixups", evidence=SEEN)["path"] == "memories/git/fixups.md"


def test_a_dispute_is_a_pull_request_that_takes_the_memory_out_of_every_prompt(team, org, ann):
    org.ws.promote("org/ci:cache", to="L2s")
    org.publish()
    ann.ws.feedback("org/ci:cache", wrong=True)
    branch = ann.ws.share("org/ci:cache", dispute="Our caches check themselves")["branch"]
    assert team.org_remote.git("diff", "--name-only", "main", branch).split() == [
        "hot-index.md",
        "memories/ci/cache.md",
    ]
    org.git("pull", "-q", "origin", branch)
    org.run("compile", "--check", "--if-used")
    org.publish()
    bob = team.join("bob")
    bob.sync()
    assert CACHE not in bob.ws.context()["text"]


def test_without_write_access_the_error_says_what_to_do(team, ann):
    team.org_remote.refuse_pushes()
    with pytest.raises(BasecoatError, match="in a fork"):
        ann.ws.share("db:retry", evidence=SEEN)


def test_with_a_folder_in_the_tree_the_file_is_written_there(team):
    ann = team.founder
    ann.run("org", "init", "basecoat-memory")
    ann.ws.share("db:retry", evidence=SEEN)
    assert RETRY in ann.read("basecoat-memory/memories/db/retry.md")
    assert not os.path.exists(ann.root / "basecoat-memory/.git")
    assert checking.org_problems(ann.ws) == []
    assert ann.ws.forget("org/db:retry", "Wrong.")["path"] == "basecoat-memory/deprecated/db/retry.md"


def test_a_proposal_does_not_hide_a_default_branch_that_the_server_does_not_name(team, ann):
    team.org_remote.git("update-ref", "refs/heads/trunk", "main")
    team.org_remote.git("update-ref", "-d", "refs/heads/main")
    assert "into `trunk`" in ann.ws.share("db:retry", evidence=SEEN)["next"]
    ann.sync()
    team.org_remote.git("update-ref", "refs/heads/other", "trunk")
    assert "has no default branch" in ann.ws.sync()["errors"][0]
