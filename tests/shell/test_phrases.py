import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.shell.parse import commands
from basecoat.shell.paths import named, written
from basecoat.shell.phrases import matches, may_hold
from basecoat.shell.walker import MAX_LENGTH

RUNS = [
    "{}",
    "cd web && {} | tail -5",
    "true; {} || true",
    "ls\n{} &",
    "(cd a; {})",
    "{{ {}; }} 2>&1",
    "x=$({})",
    'export X="$({})"',
    'echo "`{}`"',
    "diff <({}) a",
    "for d in a b; do {}; done",
    "if ! {}; then exit 1; fi",
    "while true; do {}; done < list",
    "case $a in b) {};; esac",
    "[ -d a ] || {}",
    "CI=1 A='b c' {}",
    "sudo -u me -E {}",
    "env -u A B=1 {}",
    "time {}",
    "time ({})",
    "timeout -k 5 60s {}",
    "nohup nice -n 5 {} > log 2>&1 &",
    "ls | xargs -n 1 {}",
    "find . -name a -execdir {} \\;",
    "command {}",
    "/usr/local/bin/{}",
    "\\{}",
    "bash -lc '{}'",
    'sh -e -c "cd a && {}"',
    "bash -euo pipefail -c '{}'",
    'eval "{}"',
    "echo '{}' | sh",
    "bash <<'EOF'\n{}\nEOF",
    "cat > a <<'EOF'\ntext\nEOF\n{}",
    "cat > a <<EOF && {}\ntext\nEOF",
    "cat > a <<EOF; {}\ntext\nEOF",
    "python - <<'PY' 2>&1 | tail\nprint('it)\nPY\n{}",
    "cat <<A <<-B\n1\nA\n\t2\n\tB\n{}",
    "direnv exec . {}",
    "nix develop .#ci -c {}",
    "devbox run -- {}",
    "cmd /C {}",
    "pwsh -NoProfile -Command 'cd a; {}'",
    "ls\r\n{}\r\n",
    "ls && \\\n  {}",
    "true && " * 2_000 + "{}",
]
MENTIONS = [
    "echo {}",
    "echo '{}'",
    'echo "a; {} && b"',
    'echo "\\$({})"',
    "echo '$({})'",
    "# {}",
    "ls # then; {}",
    'grep -rn "{}" .',
    "git commit -m 'Drop {}'",
    'git commit -m "Drop \\`{}\\`"',
    "git commit -m \"$(cat <<'EOF'\nIt's gone (at last:\n\n{}\n`{}`\nEOF\n)\"",
    "cat > a.sh <<'EOF'\n{}\n$({})\nEOF",
    "cat <<-EOF\n\t{}\n\tEOF",
    "cat > a <<EOF; ls\n{}\nEOF",
    "cat <<EOF 2>&1 | tail\n{}\nEOF",
    "cat <<A <<B\n{}\nA\n{}\nB",
    "(cat <<EOF)\n{}\nEOF",
    "cat <<EOF\n{}",
    "python - <<'EOF'\n{}\nEOF",
    "python -c 'import os; {}'",
    "cat <<< '{}'",
    "X='{}'",
    "a=({})",
    "command -v {}",
    "man {}",
    "ssh host {}",
    "docker run image {}",
    "bash -n -c '{}'",
    "{} --help",
]


def holds(phrase, line):
    found = any(matches(phrase, command) for command in commands(line))
    assert may_hold(phrase, line) or not found
    return found


@pytest.mark.parametrize("template", RUNS, ids=lambda template: template[:40])
def test_finds_a_command_wherever_it_runs(template):
    assert holds("npm install", template.format("npm install"))


@pytest.mark.parametrize("template", MENTIONS)
def test_a_mention_is_no_command(template):
    assert not holds("npm install", template.replace("{}", "npm install"))


@pytest.mark.parametrize(
    ("phrase", "same", "other"),
    [
        (
            "npm install",
            "npm i -D a, npm add a, npm --prefix web install, npm.cmd i, 'npm' \"install\"",
            "pnpm install, npm ci, npm run install, npm view install",
        ),
        ("npm test", "npm t, npm run test, npm -w a run-script test", "npm run test:unit, npm i test"),
        ("pnpm run lint", "pnpm lint, pnpm -F a lint, pnpm -r run lint", "pnpm add lint"),
        ("yarn install", "yarn, yarn --frozen-lockfile", "yarn --version, yarn test"),
        (
            "pip install",
            "pip3 install a, python3.12 -m pip install a, .venv/bin/pip -q install a, uv run pip install a",
            "uv pip install a, pipx install a, pip show install",
        ),
        ("pip", "py -3 -m pip list", "py a.py"),
        ("rails server", "bin/rails s, bundle exec rails server", "rails c"),
        ("docker compose down -v", "docker compose -f a.yml down --volumes", "docker compose down"),
        ("yarn add --dev", "yarn add -D a", "yarn add a"),
        ("pip3", "pip3 list", "pip list"),
        (
            "git push --force",
            "git push -f, git -C a push origin main --force, git push -uf origin",
            "git push --force-with-lease, git push, git commit -m 'push --force'",
        ),
        (
            "git commit --no-verify",
            "git commit -nm a, git commit -m a --no-verify",
            "git commit -m --no-verify, git commit -mn",
        ),
        ("git add .", "git add ./, git add -- .", "git add ./a, git add .github"),
        ("git stash", "git --no-pager stash pop", "git log --grep stash, git help stash"),
        ("rm -rf", "rm -fr a, rm -r -f a, rm --recursive --force a, rm -Rf a", "rm -f a, git rm -rf a"),
        ("cargo test", "cargo +nightly t, cargo --color never test", "cargo nextest run test"),
        ("./gradlew build", "../gradlew clean build", "./gradlew test -x build, gradle build"),
        ("prisma db push", "npx -y prisma@5 db push, pnpm exec prisma db push, pnpm prisma db push", "prisma push db"),
        ("script/test", "./script/test, cd script && ./test, bash script/test", "test -f a, other/test"),
        ("sudo", "sudo ls", "ls sudo"),
        ("SKIP=1 git commit", "SKIP=1 git commit", "git commit"),
        ("deploy --env prod", "deploy --env=prod", "deploy --env dev"),
        ("deploy --env=prod", "deploy --env prod", "deploy --env=dev"),
    ],
)
def test_spellings(phrase, same, other):
    assert [line for line in same.split(", ") if not holds(phrase, line)] == []
    assert [line for line in other.split(", ") if holds(phrase, line)] == []


@given(st.lists(st.text("ab1 '\"\\$`;&|<>()#*-=\né", min_size=1, max_size=8), max_size=4))
def test_quoted_words_come_back_as_they_were(words):
    assert [command.words for command in commands(shlex.join(["tool", *words]))] == [("tool", *words)]


PIECES = [
    *"'\"`\\(){};&|<>$#=-\n\0\ud800",
    "$(",
    "<<A",
    "\nA\n",
    "&&",
    "cd",
    "cp",
    "sed -i",
    "bash -c",
    "sudo",
    "a",
    " ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_broken_shell_gives_well_formed_results(line):
    found = commands(line)
    assert all(command.words for command in found)
    assert all(named(found)) and all(write.path for write in written(found))


def test_nesting_length_and_time_have_limits(monkeypatch):
    monkeypatch.setattr("basecoat.shell.walker.MAX_SECONDS", 0.1)
    assert not holds("npm install", "$(" * 5_000 + "npm install" + ")" * 5_000)
    assert commands("a" * (MAX_LENGTH + 1)) == ()
    assert commands("a|" * 90_000) == ()
    assert commands("cat <<A\n" + "a $b " * 39_000 + "\nA") == ()
    doubling = "a=xx; " + "a=$a$a; " * 60 + "echo $a"
    assert len(commands(doubling)[-1].words[-1]) < MAX_LENGTH
