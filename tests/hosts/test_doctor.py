import json
import os
import shutil

import pytest


def statuses(found, name):
    return [check["status"] for check in found["checks"] if check["name"] == name]


def said(found, name):
    return " ".join(check["message"] for check in found["checks"] if check["name"] == name)


@pytest.fixture
def used(project):
    project.ws.remember("Invoice totals are rounded half to even.", subject="billing:rounding")
    project.ws.lookup("invoice totals rounded")
    event = {"session": "s1", "id": "1", "time": "2027-01-01T10:00:00Z", "role": "user", "text": "Feed the quokka."}
    project.ws.record([event])
    project.ws.drain()
    return project


def test_a_sound_project_has_nothing_to_report_and_no_file_of_its_own_changes(used):
    used.commit()
    found = used.json("doctor")
    assert found["ok"]
    assert {check["status"] for check in found["checks"]} == {"ok", "off"}
    assert used.git("status", "--porcelain") == ""


def test_each_host_shows_whether_it_is_installed_and_when_a_hook_last_fired(project):
    project.ws.install(["claude", "codex"])
    payload = {"session_id": "s", "hook_event_name": "UserPromptSubmit", "cwd": str(project.root), "prompt": "Hello"}
    project.run("hook", "claude", stdin=json.dumps(payload))
    found = project.ws.doctor()
    states = {name: (state["installed"], bool(state["last_fired"])) for name, state in found["hosts"].items()}
    assert [states[name] for name in ("claude", "codex", "gemini")] == [(True, True), (True, False), (False, False)]
    assert "last fired" in said(found, "claude")


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
def test_a_host_on_this_machine_that_never_fired_gets_its_approval_step(project, tmp_path, monkeypatch):
    project.ws.install(["codex"])
    for name in ("git", "codex"):
        (tmp_path / name).symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    found = project.ws.doctor()
    assert (statuses(found, "codex"), statuses(found, "program")) == (["warning"], ["warning"])
    assert "/hooks" in said(found, "codex")


@pytest.mark.parametrize("lost", [".mcp.json"])
def test_a_half_installed_host_is_named_and_install_completes_it(project, lost):
    project.ws.install(["claude"])
    (project.root / lost).unlink()
    assert lost in said(project.ws.doctor(), "claude")
    project.ws.install(["claude"])
    assert "partly" not in said(project.ws.doctor(), "claude")


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        (".basecoat/config.yaml", "privacy: [", "settings"),
        (".basecoat/config.yaml", "min_version: 99.0", "settings"),
        (".gemini/settings.json", "{", "gemini"),
    ],
)
def test_a_file_that_a_person_must_fix_is_one_error_and_is_left_alone(project, path, text, name):
    project.write(path, text)
    project.ws.install(["codex"]) if name == "gemini" else None
    found = project.json("doctor", code=1)
    assert [check["name"] for check in found["checks"] if check["status"] == "error"] == [name]
    assert path.rpartition("/")[2] in said(found, name)
    assert project.read(path) == text


@pytest.mark.parametrize("pattern", ["files-*/meta.json", "files-*/*.store", "files-*/*.term"])
def test_a_truncated_index_is_named_and_rebuilt(used, pattern):
    for file in used.ws.repo.state.glob(pattern):
        file.write_bytes(file.read_bytes()[:20])
    assert statuses(used.ws.doctor(), "files") == ["repaired"]
    assert statuses(used.ws.doctor(), "files") == ["ok"]


@pytest.mark.parametrize("ending", ["store", "term", "idx", "fast", "fieldnorm"])
def test_one_wrong_bit_in_the_index_is_named_and_rebuilt(used, ending):
    file = next(used.ws.files.folder.glob(f"*.{ending}"))
    data = bytearray(file.read_bytes())
    data[1] ^= 1
    file.write_bytes(data)
    assert statuses(used.ws.doctor(), "files") == ["repaired"]
    assert statuses(used.ws.doctor(), "files") == ["ok"]


def test_a_sound_index_is_left_as_it_is(used):
    used.write("docs/empty.md", "")
    before = used.ws.catalog().index.version
    assert statuses(used.ws.doctor(), "files") == ["ok"]
    assert used.ws.catalog().index.version == before


def test_an_index_that_has_lost_a_file_gets_it_back(used):
    used.write(".basecoat/memories/a/b.md", "Walruses build the site.\n")
    used.ws.catalog().index.write([], id="a:b")
    assert used.ws.catalog().get("a:b") is None
    used.ws.doctor()
    assert used.ws.catalog().get("a:b")


def test_a_damaged_session_index_is_rebuilt_from_the_store(used):
    for file in used.ws.repo.state.glob("sessions/**/*.store"):
        file.write_bytes(b"")
    assert used.ws.doctor()["ok"]
    assert used.ws.lookup("quokka", kinds=["turn"])["hits"]


@pytest.mark.parametrize("kind", ["term", "idx", "fast", "store"])
def test_a_session_index_that_still_opens_with_a_wrong_byte_is_rebuilt(used, kind):
    for file in used.ws.repo.state.glob(f"sessions/**/*.{kind}"):
        data = bytearray(file.read_bytes())
        data[len(data) // 4] ^= 1
        file.write_bytes(data)
    assert "has been rebuilt" in said(used.ws.doctor(), "sessions")
    assert statuses(used.ws.doctor(), "sessions") == ["ok"]


def test_a_truncated_store_is_named_and_set_aside(used):
    (store,) = used.ws.repo.state.glob("**/*.duckdb")
    store.write_bytes(kept := store.read_bytes()[:5000])
    assert "damaged" in said(used.ws.doctor(), "sessions")
    assert any(file.is_file() and file.read_bytes() == kept for file in store.parent.rglob("*"))


def test_a_state_folder_that_cannot_be_written_is_an_error(project):
    project.write(".git/basecoat", "in the way")
    found = project.json("doctor", code=1)
    assert "cannot be written" in said(found, "state")
    assert statuses(found, "files") == []


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_state_folder_that_others_can_read_is_closed(used):
    used.ws.repo.state.chmod(0o755)
    assert statuses(used.ws.doctor(), "state") == ["repaired"]
    assert used.ws.repo.state.stat().st_mode & 0o777 == 0o700


def test_files_that_are_not_served_and_an_unsynced_org_are_warnings(project):
    project.write(".basecoat/memories/a/b.md", "<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n")
    project.write(".basecoat/config.yaml", "org.url: https://example.invalid/memory.git\nprivcy: block\n")
    found = project.ws.doctor()
    assert found["ok"]
    assert "memories/a/b.md" in said(found, "files")
    assert "basecoat sync" in said(found, "org")
    assert "privcy" in said(found, "settings")


def test_what_failed_in_the_background_is_shown_until_a_run_succeeds(project, monkeypatch):
    def full(ws):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("basecoat.jobs.indexing.embed", full)
        project.ws.maintain()
    found = project.json("doctor")
    assert statuses(found, "background") == ["warning"]
    assert "`vectors` failed in its last run: No space left on device" in said(found, "background")
    project.run("maintain")
    assert statuses(project.json("doctor"), "background") == ["ok"]
