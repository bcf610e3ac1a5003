"""What the manual promises when a process dies, a disk fills, state is damaged or the surroundings are unusual."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from tests.hooks.hosts import Session
from tests.support import Project
from tests.world import DEPLOY, World, prompt

YEAR = 365 * 86400
WRITERS = [
    "remember Tabs. --subject go:tabs --pin",
    "remember --from batch.jsonl",
    "remember Never. --subject db:never --supersedes db:retry",
    "edit db:retry Twice.",
    "forget db:retry",
    "feedback db:retry --wrong",
    "promote",
    "demote db:retry",
    "consolidate db:retry db:again",
    "adopt CLAUDE.md --move --yes",
    "eject --yes",
    "install claude codex git github-actions",
    "install claude codex --local",
    "init --agents",
    "session export --out backup.jsonl",
]


def troubles(world, **options):
    checks = world("doctor", "--json", **options).json["checks"]
    return [check for check in checks if check["status"] not in ("ok", "off")]


def uses(world):
    return world.ok("show", "ops:deploy", "--json").json["uses"]


def works(world, **options):
    assert world.ok("lookup", "deploy with make ship", "--json", **options).json["hits"][0]["text"] == DEPLOY
    world.ok("status", **options)
    world.ok("promote", **options)
    hook = world.ok("hook", "claude", stdin=prompt(world.root, "", "next", "SessionStart"), **options)
    assert "jitter" in hook.out and not hook.err


@pytest.mark.parametrize("command", WRITERS)
def test_a_command_that_is_stopped_leaves_no_stray_file_and_can_be_run_again(world, command):
    before = world.tree()
    changes = world.ok(*command.split(), fault="count").changes
    after = world.tree()
    chance = random.Random(command)
    moments = [at for at, path in enumerate(changes, 1) if path.startswith(str(world.root)) and "/.git/" not in path]
    for fault, at in ("kill", chance.choice(moments)), (chance.choice(["interrupt", "full"]), chance.choice(moments)):
        stopped = world.restore()(*command.split(), fault=fault, at=at)
        assert stopped.code == {"kill": -9, "interrupt": 130, "full": 1}[fault] and "Traceback" not in stopped.err
        assert set(world.tree()) <= {*before, *after}
        if world(*command.split()).code:  # The memory had gone already.
            assert world.tree() == after or "basecoat compile" in troubles(world)[0]["message"]
            world.ok("compile")
        assert world.tree() == after


def test_an_eject_that_was_killed_among_its_deletions_writes_no_rule_twice(world):
    changes = world.ok("eject", "--yes", fault="count").changes
    after = world.tree()
    world.restore()(
        "eject", "--yes", fault="kill", at=changes.index(f"{world.root}/.basecoat/memories/db/retry.md") + 1
    )
    world.ok("eject", "--yes")
    assert world.tree() == after


def test_an_install_that_was_killed_before_its_rule_files_writes_them_the_next_time(world):
    changes = world.ok("install", "codex", fault="count").changes
    after = world.tree()
    world.restore()("install", "codex", fault="kill", at=changes.index(f"{world.root}/AGENTS.md") + 1)
    world.ok("install", "codex")
    assert world.tree() == after


def test_a_hook_that_is_killed_at_its_last_write_leaves_its_rule_to_the_next(world):
    call = {"tool_name": "Edit", "tool_input": {"file_path": "src/app.py"}}
    event = Session(world, "claude").payload("PostToolUse", **call)
    changes = world.ok("hook", "claude", stdin=event, fault="count").changes
    assert world.restore()("hook", "claude", stdin=event, fault="kill", at=len(changes)).code == -9
    assert "Annotate public functions." in world.ok("hook", "claude", stdin=event).out


def test_what_a_kill_left_in_the_git_folder_is_cleared_once_it_is_old(world):
    changes = world.ok("pin", "ops:deploy", fault="count").changes
    at = changes.index(f"{world.root}/.basecoat/memories/ops/deploy.md") + 1
    world.restore()("pin", "ops:deploy", fault="kill", at=at)
    world.ok("compile")
    assert len(list(world.root.glob(".git/*.basecoat-tmp"))) == 1
    world.ok("compile", skew=7200)
    assert not list(world.root.glob(".git/*.basecoat-tmp"))


def test_ctrl_c_ends_a_long_query_quietly(world):
    endless = "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1"
    done = world("session", "sql", endless, fault="interrupt when busy")
    assert (done.code, done.err) == (130, "")


def test_a_bug_is_one_line_and_a_log_without_secrets(world):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    done = world("remember", "Tabs.", fault=f"bug with {secret}", at=1)
    log = world.top / "home" / "crash.log"
    assert done.code == 3 and str(log) in done.err and done.err.count("\n") == 1
    assert "Traceback" in log.read_text() and secret not in log.read_text() + done.err


@pytest.mark.parametrize("damage", ["noise", "half", "zeros"])
def test_damage_to_every_private_file_at_once_loses_no_memory_and_doctor_mends_the_rest(world, damage):
    chance = random.Random(damage)
    world.ok("feedback", "org/ci:cache", "--wrong")
    for file in [*world.state.rglob("*"), *(world.top / "home").rglob("*")]:
        if file.is_file() and file.suffix != ".md":
            data = file.read_bytes()
            file.unlink()
            changed = {"noise": chance.randbytes(300), "half": data[: len(data) // 2], "zeros": bytes(len(data))}
            file.write_bytes(changed[damage])
    works(world)
    assert world.finds("short commit subjects") == ["I like short commit subjects."]
    assert any("set aside" in check["message"] for check in troubles(world))
    assert list(world.state.glob("sessions/damaged-*.duckdb"))
    world.ok("sync", "--force")
    world.ok("session", "import", world.top / "old.jsonl")
    assert world.finds("walrus build", "--kind", "turn")
    assert world("doctor").code == 0


def test_one_wrong_byte_in_the_settings_cache_changes_no_setting(world):
    world.write(".basecoat/config.yaml", "budget.l2: 777\n")
    assert world.ws.repo.settings["budget.l2"] == 777
    head, _, tail = (cache := world.state / "project-settings").read_bytes().rpartition(b"777")
    cache.write_bytes(head + b"177" + tail)
    assert world.ws.repo.settings["budget.l2"] == 777


def test_one_wrong_byte_in_the_usage_is_noticed_and_not_counted(world):
    world.ok("lookup", "--batch", stdin="deploy with make ship\n" * 150)
    assert uses(world) == 153
    snapshot = world.state / "usage" / "snapshot.json"
    snapshot.write_bytes(snapshot.read_bytes().replace(b"ops:deploy@0 ", b"ops:deploy@0 x"))
    assert uses(world) <= 153
    assert "snapshot.json: was damaged and is set aside" in troubles(world)[0]["message"]


@pytest.mark.parametrize("skew", [10 * YEAR, -10 * YEAR])
def test_a_clock_that_jumps_and_returns_loses_nothing(world, skew):
    works(world, skew=skew)
    for command in ("maintain",), ("sync",), ("report", "--out", world.top / "report.html"):
        world.ok(*command, skew=skew)
    works(world)
    world.ok("sync")
    tiers = [world.ok("show", id, "--json").json["tier"] for id in ("db:retry", "ops:deploy")]
    assert tiers == ["L0", "L1"] and uses(world) == 5
    assert world.finds("walrus build") and world.finds("heron queue") and not troubles(world)


def test_a_moved_repository_keeps_everything(world):
    moved = World(world.top, world.runner, "déplacé 项目")
    world.root.rename(moved.root)
    assert uses(moved) == 3
    assert moved.finds("walrus build") and moved.finds("short commit subjects") and moved.finds("lockfile hash")
    works(moved)
    moved.ok("sync")
    assert not troubles(moved)


def in_a_subfolder(top, name):
    Project.create(top)
    (top / name).mkdir()


def in_a_worktree(top, name):
    main = Project.create(top / "main")
    main.commit()
    main.git("worktree", "add", "-q", "--detach", top / name)


def in_a_submodule(top, name):
    Project.create(top / "library").commit()
    Project.create(top).git("-c", "protocol.file.allow=always", "submodule", "add", "-q", top / "library", name)


def with_no_commits(top, name):
    Project.create(top / name)


@pytest.mark.parametrize("make", [in_a_subfolder, in_a_worktree, in_a_submodule, with_no_commits])
def test_a_day_of_work_in_a_folder_with_an_awkward_name(runner, tmp_path, make):
    make(tmp_path / "my code", name := "it's [é] 项目")
    world = World(tmp_path / "my code", runner, name)
    world.write("süß file.py", "x = 1\n")
    world.ok("init")
    stored = world.ok("remember", "Größe is in metres.", "--cite", "süß file.py:1", "--json").json
    world.ok("promote", stored["id"], "--to", "L2")
    assert world.finds("größe metres", "--file", "süß file.py") == ["Größe is in metres."]
    world.ok("install", "claude", "git")
    assert "Größe" in world.ok("context", "--json").json["text"]
    world.ok("hook", "claude", stdin=prompt(world.root, "Why is the héron slow?"))
    assert len(world.ok("session", "list", "--json").json) == 1
    world.ok("session", "forget", "live")
    for command in "check", "doctor", "status":
        world.ok(command)
    world.write("süß file.py", "y = 2\n")
    assert world.ok("show", stored["id"], "--json").json["stale"]


def test_a_c_locale_reads_names_and_arguments_as_utf8(tmp_path):
    project = Project.create(tmp_path / "项目")
    project.write("docs/größe.md", "# Sizes\n\nWidths are in metres.\n")
    bare = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert project.json("remember", "Café is closed.", env=bare)["text"] == "Café is closed."
    assert project.json("lookup", "widths metres", env=bare)["hits"][0]["path"] == "docs/größe.md"


@pytest.fixture
def mounted(world):
    """Runs a shell script in the project, with mounts that only it can see. `basecoat` in it prints its status."""

    def run(script):
        prelude = 'basecoat() { "$PYTHON" -m basecoat "$@" 2>&1; echo "exit $?"; }; set -u; '
        env = os.environ | {"PYTHON": sys.executable, "BASECOAT_HOME": str(world.top / "home")}
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", prelude + script]
        return subprocess.run(command, cwd=world.root, env=env, capture_output=True, encoding="utf-8").stdout

    if not shutil.which("unshare") or run("mount -t tmpfs none src && echo allowed") != "allowed\n":
        pytest.skip("mounts are not allowed here")
    return run


def test_a_full_disk_refuses_writes_still_answers_and_recovers(world, mounted):
    printed = mounted("""
        mkdir ../disk; mount -t tmpfs -o size=24m none ../disk; cp -a . ../disk/project; cd ../disk/project
        cat /dev/zero > ../filler
        basecoat edit ops:deploy Changed.; basecoat session import ../../new.jsonl; basecoat doctor
        basecoat lookup 'deploy with make ship'
        git --no-optional-locks status --porcelain; rm ../filler; echo freed
        basecoat doctor; basecoat lookup 'walrus heron' --kind turn""")
    full, freed = printed.split("freed\n")
    edit, imported, doctor, lookup, changed = full.replace("exit 0\n", "exit 1\n", 1).split("exit 1\n")
    assert all("No space left" in text for text in (edit, imported, doctor)), printed
    assert DEPLOY in lookup and not changed
    assert freed.count("exit 0") == 2 and "walrus" in freed and "heron" in freed and "damaged" not in freed


@pytest.mark.parametrize("access", ["ro", "rw"])
def test_memories_are_stored_when_the_git_folder_is_another_mount(world, mounted, access):
    printed = mounted(f"""
        mount --bind .git .git; mount -o remount,bind,{access} .git
        basecoat remember 'Use tabs in Go.' --subject go:tabs; basecoat lookup 'tabs in go' --budget 100""")
    assert printed.count("exit 0") == 2 and "go:tabs" in printed.split("exit 0")[1]
    assert world.git("status", "--porcelain", "-uall") == "?? .basecoat/memories/go/tabs.md"


def test_a_command_that_needs_the_private_state_says_what_to_do_when_it_is_read_only(world, mounted):
    printed = mounted("mount --bind .git .git; mount -o remount,bind,ro .git; basecoat session list")
    assert "check its permissions" in printed
    assert "exit 1" in printed


def test_moves_are_made_whole_when_the_private_state_is_read_only(world, mounted):
    printed = mounted("""
        mount --bind .git .git; mount -o remount,bind,ro .git
        basecoat promote; basecoat demote db:retry; basecoat compile --check""")
    assert printed.count("exit 0") == 3, printed
    assert DEPLOY in world.read("instructions/memory-index.instructions.md")


def test_state_from_a_newer_version_is_left_alone_by_every_command(world):
    (world.state / "format").write_text("99\n")
    before = world.tree(), {file: file.stat().st_mtime_ns for file in world.state.rglob("*")}
    for command in [*WRITERS, "lookup deploy", "doctor", "maintain", "sync", "eject --purge --yes"]:
        done = world(*command.split())
        assert done.code == 1 and "upgrade basecoat" in done.err
    assert not world.ok("hook", "claude", stdin=prompt(world.root, "Hello")).out
    assert before == (world.tree(), {file: file.stat().st_mtime_ns for file in world.state.rglob("*")})


def test_a_repair_that_finds_the_disk_full_says_so(world):
    path, text = "instructions/py.instructions.md", "---\napplyto: src/**\n---\nAnnotate public functions.\n"
    world.write(path, text)
    changes = world.ok("check", "--fix", fault="count").changes
    at = next(number for number, changed in enumerate(changes, 1) if changed.endswith(path))
    world.restore().write(path, text)
    done = world("check", "--fix", fault="full", at=at)
    assert (done.code, "free some space" in done.err, world.read(path)) == (1, True, text)
