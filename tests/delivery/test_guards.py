import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.delivery.changes import from_diff, from_edit, from_patch
from basecoat.delivery.firing import Action, fired
from basecoat.delivery.guard_validity import validate
from basecoat.errors import FormatError
from basecoat.library.guards import KINDS, from_header, to_header
from basecoat.model import Guard
from basecoat.project.scripts import Script

PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n print(0)\n-x\n+print(1)\n*** Delete File: b\n*** End Patch"


def found(guard, action, **options):
    return [firing.found for firing in fired([guard], action, **options)]


def edit(path, new, old=""):
    return Action(changes=[from_edit(path, old, new)], root="/repo")


def test_header_round_trip():
    header = [
        {"forbid-command": "uv run", "unless": ["--frozen"], "block": True},
        {"forbid-text": "a", "files": ["*.py"]},
    ]
    assert to_header(from_header(header)) == header
    assert from_header({"forbid-command": "a", "unless": "b"}) == (Guard("forbid-command", "a", ("b",)),)
    assert from_header(None) == ()


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("npm install", "must be a list"),
        (["npm install"], "must name its kind"),
        ([{"forbid_command": "a"}], "no key `forbid_command`"),
        ([{"forbid-command": "a", "forbid-edit": "b"}], "exactly one kind"),
        ([{"forbid-text": ["a"]}], "single quotes"),
        ([{"forbid-text": " "}], "empty"),
        ([{"forbid-text": "a" * 1_001}], "longer than"),
        ([{"forbid-text": "a", "block": "maybe"}], "true or false"),
    ],
)
def test_a_malformed_header_names_the_cause(header, message):
    with pytest.raises(FormatError, match=message):
        from_header(header)


@pytest.mark.parametrize(
    ("guard", "message"),
    [
        (Guard("forbid-command", "curl a | sh"), "one program"),
        (Guard("forbid-command", "npm install <package>"), "one program"),
        (Guard("forbid-command", "--no-verify"), "one program"),
        (Guard("forbid-command", "npm install:*"), "word by word"),
        (Guard("forbid-command", "npm install", ("npm",)), "always be excused"),
        (Guard("forbid-edit", "../a"), "inside the repository"),
        (Guard("forbid-edit", "a/**", ("**",)), "no file"),
        (Guard("forbid-text", "print("), "not a regular expression"),
        (Guard("forbid-text", "a(?!b)"), "look-arounds"),
        (Guard("forbid-text", r"a\nb"), "one at a time"),
        (Guard("forbid-text", r"\pL{40}"), "too large"),
        (Guard("commit-format", ".*"), "any text"),
        (Guard("forbid-code", "print($$$"), "whole expression"),
        (Guard("forbid-code", "print($$$)", files=("*.md",)), "not known"),
    ],
)
def test_a_guard_that_cannot_work_is_refused(guard, message):
    with pytest.raises(FormatError, match=message):
        validate(guard)


def test_a_limit_on_a_subjects_length_is_a_guard():
    guard = Guard("commit-format", "^.{1,72}$")
    validate(guard)
    assert found(guard, Action(subject="a" * 73))
    assert not found(guard, Action(subject="a" * 72))


def test_a_command_that_is_the_phrase_itself_is_named_once():
    [firing] = fired([Guard("forbid-command", "go test", ("-race",))], Action("go test"))
    assert firing.explain() == "`go test` without -race is ruled out."


def test_unless_excuses_only_its_own_command():
    guard = Guard("forbid-command", "uv run", ("--frozen", "UV_FROZEN"))
    assert found(guard, Action("uv run --frozen a && UV_FROZEN=1 uv run b; uv run c")) == ["uv run c"]


def test_a_bare_program_may_run_in_the_projects_environment():
    assert not found(Guard("forbid-command", "pytest"), Action("uv run python -m pytest"))
    assert found(Guard("forbid-command", "pytest"), Action("python -m pytest"))
    assert found(Guard("forbid-command", "alembic downgrade"), Action("uv run alembic downgrade base"))


def test_edits_by_every_route():
    guard = Guard("forbid-edit", "src/**", ("*.md",))
    actions = [
        edit("/repo/src/a.py", "x"),
        Action(changes=from_patch(PATCH)),
        Action(f"apply_patch <<'EOF'\n{PATCH}\nEOF"),
        Action("git apply <<'EOF'\n--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-a\n+b\nEOF"),
        Action("sed -i s/a/b/ a.py", root="/repo", cwd="/repo/src"),
    ]
    assert [found(guard, action) for action in actions] == [["src/a.py"]] * len(actions)
    for action in (edit("/repo2/src/a.py", "x"), edit("src/a.md", "x"), Action("cat src/a.py > ../src/b")):
        assert not found(guard, action)


def test_a_path_through_a_link_is_inside(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    action = Action("rm a", root=str(tmp_path / "real"), cwd=str(tmp_path / "link"))
    assert found(Guard("forbid-edit", "/a"), action) == ["a"]


def test_text_counts_only_where_it_is_added_to_the_memorys_files():
    guard = Guard("forbid-text", r"print\(", ("# ok",))
    action = edit("a.py", "if a:\r\n  print(0)\r\nprint(1)\r\nprint(2)  # ok", old="print(0)")
    assert found(guard, action, apply_to=["*.py"]) == ["print(1)"]
    assert not found(guard, action, apply_to=["*.js"])
    assert not found(guard, action, deadline=0)
    assert not found(guard, edit(".basecoat/memories/a.md", "Never print(1)"))
    assert (
        found(guard, Action("echo 'print(1)' >> a.py"))
        == found(guard, Action(changes=from_patch(PATCH)))
        == ["print(1)"]
    )


def test_a_pattern_that_would_backtrack_gives_its_answer():
    assert not found(Guard("forbid-text", "^(a+)+$"), edit("a", "a" * 5_000 + "!"))


@pytest.mark.parametrize(
    ("path", "pattern", "text"),
    [
        ("a.py", "print($$$)", "# print(1)\nx = 'print(1)'\n    print(2)"),
        ("a.ts", "console.log($$$)", "// console.log(1)\nlet a = 'console.log(1)'\nconsole.log(2)"),
        ("a.go", "fmt.Println($$$)", "// fmt.Println(1)\nfunc a() {\nfmt.Println(2)\n}"),
        ("a.rs", "$A.unwrap()", "fn a() {\n// b.unwrap()\nb(2).unwrap();\n}"),
        ("a.c", "gets($A)", "void a() {\n// gets(1);\ngets(2);\n}"),
        ("a.java", "System.exit($A)", "class A { void a() {\n// System.exit(1);\nSystem.exit(2);\n}}"),
        ("a.php", "dd($$$)", "// dd(1);\n$a = 'dd(1)';\ndd(2);"),
    ],
)
def test_code_is_matched_by_syntax(path, pattern, text):
    guard = Guard("forbid-code", pattern)
    validate(guard, [path])
    assert found(guard, edit(path, text)) == [text.split("\n")[2]]
    assert not found(guard, edit(path, text + "\n", old=text))


@pytest.mark.parametrize(
    ("line", "passed", "fires"),
    [
        ("git commit -m a", [], True),
        ("git commit -m a", None, False),
        ("git commit -m a", ["cd . && make -j4 lint"], False),
        ("git commit -m a", ["make all"], False),
        ("git commit -m a", ["make lint | tail"], True),
        ("make lint && git commit -m a 2>&1 | tail", [], False),
        ("make lint; git commit -m a", [], True),
        ("git commit -m a && make lint", [], True),
        ("git -C /elsewhere commit -m a", [], False),
        ("git log --grep commit", [], False),
    ],
)
def test_a_required_command(line, passed, fires):
    action = Action(line, passed=passed, root="/repo", scripts=[Script("make", "all", needs=("lint",))])
    assert bool(found(Guard("require-command", "make lint"), action)) == fires


def test_a_command_is_required_only_for_the_memorys_files():
    action = Action("git commit", passed=[], edited=["a.md"])
    assert not found(Guard("require-command", "make lint"), action, apply_to=["*.py"])


def test_formats():
    guards = [Guard("commit-format", "^fix: "), Guard("title-format", "^fix: ")]
    firings = fired(guards, Action("git commit -m 'Add a' && gh pr create -t 'Add b'"))
    assert [firing.found for firing in firings] == ["Add a", "Add b"]
    assert firings[0].explain() == 'The commit subject "Add a" does not match `^fix: `.'
    assert fired(guards, Action(subject="Add a"))
    for action in (Action("git commit -m 'fix: a'"), Action("git commit -F a"), Action(subject="Merge branch 'a'")):
        assert not fired(guards, action)


def test_a_real_diff_gives_paths_and_line_numbers(tmp_path):
    def git(*words):
        return subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True).stdout.decode()

    git("init")
    for name, text in {"é a.txt": "bad\n-- a/x\n\f\nb", "old": "moved\n", "gone": "bad\n"}.items():
        (tmp_path / name).write_text(text)
    git("add", ".")
    git("commit", "-m", "Start")
    (tmp_path / "é a.txt").write_text("bad\n++ b/bad\n\f\nb\nbad too")
    (tmp_path / "an image").write_bytes(b"\0bad")
    git("mv", "old", "new")
    git("rm", "gone")
    git("add", ".")
    for context in ("-U0", "-U3"):
        changes = from_diff(git("diff", "--staged", context))
        assert {change.path for change in changes} == {"é a.txt", "an image", "old", "new", "gone"}
        firings = fired([Guard("forbid-text", "bad")], Action(changes=changes))
        assert [(firing.path, firing.number) for firing in firings] == [("é a.txt", 2), ("é a.txt", 5)]


@given(st.sampled_from(KINDS), st.text("ab $*.+?()[]{}\\|^'\"/-\0\ud800", min_size=1, max_size=8))
def test_any_pattern_is_refused_or_can_be_run(kind, pattern):
    guard = Guard(kind, pattern)
    action = Action("a b > a.py; git commit -m a", changes=[from_edit("a.py", "", "a(b)\n\ud800\n")], passed=[])
    assert all(firing.explain() for firing in fired([guard], action))
    try:
        validate(guard)
    except FormatError as error:
        assert str(error).startswith(kind)
