import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat import BasecoatError, git
from basecoat.library import citations, citing
from basecoat.repo import Repo

CODE = "def pay(order):\n    charge(order)\n\n    return receipt(order)\n"


@pytest.fixture
def cited(project):
    project.write("src/pay.py", "import os\n" + CODE + "x = 1\n")
    project.commit()
    return citing.cite(Repo(project.root), "src/pay.py:2-5")


def where(project, citation):
    found = citations.Checker(Repo(project.root)).locate(citation)
    assert citations.Checker(Repo(project.root), quick=True).locate(citation) == found
    return found and citations.parse(found).place


@given(above=st.integers(0, 30), indent=st.sampled_from(["", "    ", "\t"]), end=st.sampled_from(["\n", "\r\n"]))
def test_code_that_only_moved_stays_valid(project, cited, above, indent, end):
    lines = ["def pay(order):"] * above + [indent + line for line in CODE.splitlines()]
    project.write("src/pay.py", "\ufeff" + end.join(lines))
    assert where(project, cited) == f"src/pay.py:{above + 1}-{above + 4}"


@pytest.mark.parametrize("content", [CODE.replace("charge", "refund"), CODE.replace("\n\n", "\n    log()\n"), "", None])
def test_code_that_changed_or_went_is_stale(project, cited, content):
    (project.root / "src/pay.py").unlink() if content is None else project.write("src/pay.py", content)
    assert where(project, cited) is None


@pytest.mark.parametrize("committed", [False, True])
def test_a_renamed_file_is_followed(project, cited, committed):
    project.git("mv", "src/pay.py", "src/billing.py")
    if committed:
        project.commit()
    assert where(project, cited) == "src/billing.py:2-5"
    assert where(project, "src/pay.py") == "src/billing.py"


def test_a_block_is_followed_into_another_file_but_a_line_is_not(project, cited):
    line = citing.cite(Repo(project.root), "src/pay.py:6")
    project.write("src/pay.py", "import os\nx = 2\n")
    project.write("src/new.py", CODE + "x = 1\n")
    assert (where(project, cited), where(project, line)) == ("src/new.py:1-4", None)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("src/gone.py", "does not exist"),
        ("src/pay.py:5-2", "FIRST-LAST"),
        ("src/pay.py:0", "FIRST-LAST"),
        ("src/pay.py:99", "its 6 lines"),
        ("src/pay.py:4", "blank"),
        ("../outside.py:1", "outside"),
        (".git/config:1", "outside"),
    ],
)
def test_a_citation_that_cannot_hold_is_refused(project, cited, given, cause):
    with pytest.raises(BasecoatError, match=cause):
        citing.cite(Repo(project.root), given)


def test_a_hand_written_citation_reads_nothing_outside(project, tmp_path):
    (tmp_path / "outside.py").write_text("x")
    assert where(project, "../outside.py:1") is None


def test_a_stale_memory_says_so_until_it_is_revalidated(project, cited):
    id = project.ws.remember("Paying returns a receipt", cite=["src/pay.py:2-5", "https://example.com/a"])["id"]
    project.write("src/pay.py", "import os\n" + CODE.replace("charge", "debit"))
    assert project.json("show", id)["stale"] is True
    project.run("edit", id, "--revalidate")
    assert project.json("show", id)["stale"] is False


@pytest.mark.parametrize("copy", ["src/pay.py.orig", "src/pay_old.py", "vendor/pay.py"])
def test_a_copy_of_the_old_code_does_not_hide_an_edit(project, cited, copy):
    project.write(copy, CODE)
    project.write("src/pay.py", "import os\n" + CODE.replace("charge", "refund"))
    assert where(project, cited) is None


@pytest.mark.parametrize("committed", [False, True])
def test_code_that_another_file_always_had_has_not_moved_there(project, cited, committed):
    project.write("src/twin.py", CODE)
    project.commit()
    project.write("src/twin.py", CODE + "y = 2\n")
    project.write("src/pay.py", "import os\n")
    if committed:
        project.commit()
    assert where(project, cited) is None


def test_a_file_that_was_moved_before_its_first_commit_is_followed(project, cited):
    project.write("draft/new.py", "y = 2\n").rename(project.root / "src/new.py")
    assert where(project, "draft/new.py") == "src/new.py"


def test_a_quick_check_of_a_committed_change_does_not_search_the_working_tree(project, cited, monkeypatch):
    project.write("src/pay.py", "z = 9\n")
    project.commit()
    commands, ask = [], git.ask
    monkeypatch.setattr(git, "ask", lambda root, *args: commands.append(args[0]) or ask(root, *args))
    assert citations.Checker(Repo(project.root), quick=True).locate(cited) is None
    assert commands == ["rev-parse", "log", "rev-parse", "hash-object", "show"]


def test_a_rename_is_followed_where_git_shows_signatures(project, cited, tmp_path):
    signer = tmp_path / "signer"
    signer.write_text(
        "#!/bin/sh\ncat > /dev/null\nprintf 'gpg: Good signature\\n[GNUPG:] SIG_CREATED \\n' >&2\n"
        "printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'\n"
    )
    signer.chmod(0o755)
    project.git("config", "gpg.program", str(signer))
    project.git("config", "log.showSignature", "true")
    project.git("mv", "src/pay.py", "src/billing.py")
    project.git("commit", "-S", "-m", "Rename")
    assert where(project, "src/pay.py") == "src/billing.py"
