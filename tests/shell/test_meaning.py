import subprocess
import sys

import pytest

from basecoat.project.scripts import Script
from basecoat.shell.parse import commands
from basecoat.shell.paths import Write, may_write, named, written
from basecoat.shell.purposes import commit_subject, kinds_of, pr_title

SCRIPTS = [
    Script("make", "all", "", ("go",)),
    Script("make", "go", "npm run ci"),
    Script("npm", "ci", "eslint . && vitest run && make all"),
    Script("npm", "start", "node ."),
]
KINDS = {
    "test": "pytest, go test, ./gradlew :a:testDebug, pnpm -F a test:unit, python manage.py test, ./test.sh",
    "lint": "npx tsc --noEmit, cargo clippy, mise run fmt, tox -e lint, vendor/bin/pint, pnpm eslint .",
    "build": "make, dotnet build, bun run build",
    "lint test": "make all, npm run ci",
    "commit": "git -C a commit -m test",
    "pr": "gh pr create --fill",
    "deps": "npm i jest, uv add pytest, go mod tidy, yarn add a",
    "": "cat test.sh, git log build, npm start, pytest --version, test -f a, make clean, npm run test:watch, cargo run",
}


@pytest.mark.parametrize("kinds", KINDS)
def test_kinds_of_commands(kinds):
    for line in KINDS[kinds].split(", "):
        assert {kind for command in commands(line) for kind in kinds_of(command, SCRIPTS)} == set(kinds.split()), line


@pytest.mark.parametrize(
    "line",
    [
        "check",
        "true; check",
        "check && true",
        "check 2>&1 && true 2>&1 | tail",
        "check | tail",
        "check 2>&1 | tail",
        "set -o pipefail; check | tail",
        "check; true",
        "set -e; check; true",
        "set -e; check && true; true",
        "check || true",
        "check || exit 1",
        "check && true || true",
        "true || check",
        "check &",
        "(check) && true",
        "(check; true) && true",
        "echo $(check)",
        "if check; then true; fi",
        "! check",
        "check <<EOF | tail\nEOF",
        "check <<EOF && true\nEOF",
    ],
)
def test_a_failure_is_hidden_when_bash_hides_it(line):
    succeeds = subprocess.run(["bash", "-c", f"check() {{ return 1; }}\n{line}"], capture_output=True).returncode == 0
    assert [command.hidden for command in commands(line) if command.program == "check"] == [succeeds]


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("sed -n '1,20p' src/a.py | head -n 5", "src/a.py"),
        ("cd web && cat Makefile ../b.md; (cd x; ls) && tail -f log", "web/Makefile b.md web/log"),
        ("rg -n -g '*.py' a.b src", "src"),
        ("uv run pytest tests/a.py::test_b -k c.d", "tests/a.py"),
        ("F=a.py; wc -l < $F > /dev/null; cat $OTHER", "a.py"),
        ("git commit -m a.py; echo b.py; curl https://example.com/a.js", ""),
        ("cd $DIR && cat a.py /etc/hosts", "/etc/hosts"),
    ],
)
def test_named_files(line, paths):
    assert named(commands(line)) == paths.split()


@pytest.mark.parametrize(
    ("line", "writes"),
    [
        ("cat > a <<'EOF'\n$x\nEOF", [Write("a", "$x\n")]),
        ("cd d && cat <<EOF >> a\nx\nEOF", [Write("d/a", "x\n")]),
        ("echo 'x y' | sudo tee -a a", [Write("a", "x y")]),
        ("printf 'x\\ny' >a", [Write("a", "x\ny")]),
        ("sed -i '' s/x/y/ a && sed -Ei.bak -e s/x/y/ b; perl -pi -e s/x/y/ c", [Write("a"), Write("b"), Write("c")]),
        ("cp a d/; mv b c; git rm e", [Write("d/a"), Write("c"), Write("b"), Write("e")]),
        ("for x in y; do z; done > a", [Write("a")]),
        ("sed s/i/y/ a 2>&1 > /dev/null; echo '> b'; [[ a > b ]]", []),
    ],
)
def test_written_files(line, writes):
    assert written(commands(line)) == writes
    assert may_write(line) or not writes


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        ('git commit -am"fix: a" -m body', "fix: a"),
        ("git commit --message='fix: a\n\nbody'", "fix: a"),
        ('git commit -m "$(cat <<\'EOF\'\nfix: it\'s "a"\n\nbody\nEOF\n)"', 'fix: it\'s "a"'),
        ("git commit -F - <<EOF\nfix: a\nEOF", "fix: a"),
        ("gh pr create --body '- t' --title 'fix: a'", "fix: a"),
        ('git commit -m "$MESSAGE"', None),
        ('git commit -m "$(cat file)"', None),
        ("git commit --amend --no-edit", None),
    ],
)
def test_subjects(line, subject):
    command = commands(line)[-1]
    assert (commit_subject(command) or pr_title(command)) == subject


def test_guards_with_nothing_to_stop_load_no_parser():
    code = """
import sys
from basecoat.delivery.firing import Action, fired
from basecoat.library.guards import KINDS
from basecoat.model import Guard
assert not fired([Guard(kind, "git push") for kind in KINDS], Action("git status 2>&1 | head", passed=[]))
print(*{"tree_sitter", "re2", "ast_grep_py", "yaml", "tomllib", "dataclasses"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
