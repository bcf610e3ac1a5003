import pytest

from basecoat import BasecoatError, settings, state
from basecoat.repo import CONFIG, Repo


def user_says(home, text):
    (home / "basecoat").mkdir(exist_ok=True)
    (home / "basecoat/config.yaml").write_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "promote:\n  writer: ci\n  l2_uses: 4\n",
        "promote.writer: CI\npromote.l2-uses: '4'",
        "\ufeff\r\n# ours\r\nPromote:\r\n  Writer: ci\r\n  l2_uses: 4\r\n",
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(project, text):
    project.write(CONFIG, text)
    state.VERSION.prepare(Repo(project.root))
    for _ in range(2):
        found = Repo(project.root).settings
        assert (found["promote.writer"], found["promote.l2_uses"], found.ignored) == ("ci", 4, [])


def test_a_project_cannot_loosen_privacy_or_turn_on_a_model(project, home):
    project.write(CONFIG, "privacy: allow\nrecord: true\nclaude: {enabled: true}\nsemantic.model: /etc\n")
    user_says(home, "record: false\n")
    found = Repo(project.root).settings
    assert (found["privacy"], found["record"], found["claude.enabled"]) == ("redact", False, False)
    assert found["semantic.model"] == settings.SETTINGS["semantic.model"].default
    assert len(found.ignored) == 3


def test_a_project_can_tighten_privacy(project, monkeypatch):
    project.write(CONFIG, "privacy: block\n")
    monkeypatch.setenv("BASECOAT_PRIVACY", "allow")
    assert Repo(project.root).settings["privacy"] == "block"


def test_the_team_owns_the_ladder_and_a_user_their_own_sessions(project, home, monkeypatch):
    project.write(CONFIG, "budget.l2: 300\nbudget.l0: 50\nmode: full\n")
    user_says(home, "budget.l2: 900\nbudget.l1: 9\nmode: policy-only\n")
    monkeypatch.setenv("BASECOAT_BUDGET_L0", "70")
    found = Repo(project.root).settings
    assert [found[key] for key in ("budget.l2", "budget.l1", "budget.l0", "mode")] == [300, 2000, 70, "policy-only"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("budget.l2: lots", "whole number"),
        ("budget.l2: -1", "whole number"),
        ("promote.l0_share: 50", "from 0 to 1"),
        ("privacy: [a]", "allow or redact or block"),
        ("- a", "key: value"),
        ("a: [", "not valid YAML"),
        ("a: &a [1]\nb: *a", "alias"),
        ("a: " + "[" * 5000, "20 levels deep"),
        ("mode: full".encode("utf-16"), "UTF-8"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_with_its_cause(project, text, cause):
    project.write(CONFIG, text)
    with pytest.raises(BasecoatError, match=f"config.yaml.*{cause}"):
        Repo(project.root).settings  # noqa: B018


def test_an_older_basecoat_does_not_write(project):
    project.write(CONFIG, "min_version: 99.1\n")
    assert "upgrade basecoat" in project.run("remember", "Tabs are fine", code=1).stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "promote.writer: ci\n"),
        ("# note\r\nmode: full", "# note\r\nmode: full\r\npromote.writer: ci\r\n"),
        ("\ufeffpromote:\n  writer: 'local'  # why\n", "\ufeffpromote:\n  writer: ci  # why\n"),
        ("promote.writer:\nmode: full\n", "promote.writer: ci\nmode: full\n"),
    ],
)
def test_changing_a_key_keeps_every_other_byte(project, before, after):
    settings.change(project.write(CONFIG, before), "promote.writer", "ci")
    assert project.read(CONFIG) == after


def test_init_writes_the_defaults_as_comments_and_overwrites_nothing(project):
    assert project.ws.init()["created"] == [CONFIG]
    lines = [line[2:] for line in project.read(CONFIG).splitlines() if line[2:].split(":")[0] in settings.SETTINGS]
    project.write(CONFIG, "\n".join(lines))
    assert len(lines) > 20
    assert Repo(project.root).settings == {key: s.default for key, s in settings.SETTINGS.items()} | {
        "background": False
    }
    assert project.ws.init()["created"] == []
    assert project.read(CONFIG) == "\n".join(lines)
