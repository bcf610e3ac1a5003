import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.ladder import usage_log
from basecoat.safety.names import Person, Replacer
from basecoat.sessions import pulse

PEOPLE = [Person("José García", "jose.garcia@example.com"), Person("Will Lee"), Person("山田 太郎"), Person("ci bot")]
PEOPLE += [Person("Max"), Person("Claude Dupont"), Person("Entire", "entire@local"), Person("Unknown")]
PEOPLE += [Person("Claude Opus 4.6 (1M context)", "noreply@example.com"), Person("Ida Holm", "noreply@example.org")]
REPLACER = Replacer(PEOPLE, b"key")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask JOSE GARCIA, or Jose\u0301's team", "Ask P, or P's team"),
        ("<jose.garcia@example.com> on jose_garcia/fix by @josegarcia", "<P> on P/fix by @P"),
        ("Will said it will work; the ci bot did not", "P said it will work; the ci bot did not"),
        ("Max calls max(a) on MAX_SIZE", "P calls max(a) on MAX_SIZE"),
        ("Claude Dupont and Ida Holm asked Claude", "P and P asked Claude"),
        ("Entire keeps the entire unknown Context", "Entire keeps the entire unknown Context"),
        ("Wills-MacBook-Air.local, and Wills", "P-MacBook-Air.local, and Wills"),
        ("山田さんに聞いて", "Pさんに聞いて"),
        ("/home/anna/x, /Users/bo.b/y and /mnt/c/Users/cy", "/home/user/x, /Users/user/y and /mnt/c/Users/user"),
        (r"C:\Users\Anna Berg\x and projects/-home-anna-shop", r"C:\Users\user\x and projects/-home-user-shop"),
        ("src/home/index.tsx, GET /users/7 and Leeds", "src/home/index.tsx, GET /users/7 and Leeds"),
    ],
)
def test_known_names_are_replaced_in_any_spelling(text, expected):
    assert re.sub(r"person-[0-9a-f]{6}", "P", REPLACER.replace(text)) == expected


@given(st.lists(st.sampled_from(["José García", "Lee", "/home/anna/", "and", "é", "-", "\n", "7"])).map(" ".join))
def test_no_name_is_left_and_replacing_again_changes_nothing(text):
    replaced = REPLACER.replace(text)
    assert not re.search("José|García|Lee|anna", replaced)
    assert REPLACER.replace(replaced) == replaced


def talk(project):
    project.git("commit", "--allow-empty", "-m", "One", "--author", "Zqana Zqberg <zqab@example.com>")
    first = {"session": "s", "id": "1", "role": "user", "speaker": "Zqomar", "text": "Zqana Zqberg wrote it"}
    project.ws.record(first)
    project.git("commit", "--allow-empty", "-m", "Two\n\nCo-authored-by: Zqli Zqwu <w@example.com>")
    call = {
        "role": "tool",
        "command": "git push zqlogin; ls /home/zqx" + " /home/zqlogin/a" * 3,
        "files": ["/Users/zqy/a"],
        "text": "Zqomar, Zqberg, Zqwu",
    }
    project.ws.record({"session": "s", "id": "2", **call})


def exported(project, **options):
    project.ws.session_export(out := io.StringIO(), **options)
    return out.getvalue()


def test_an_anonymous_export_has_no_names_and_leaves_the_store_alone(project):
    talk(project)
    text = project.run("session", "export", "--anonymous").stdout
    first, second = map(json.loads, text.splitlines())
    assert "zq" not in text.lower()
    assert second["text"].split(", ")[:2] == [first["speaker"], first["text"].split()[0]]
    assert first["speaker"] not in exported(project, anonymous=True)
    assert "Zqana Zqberg" in exported(project)

    project.ws.record({"session": "s", "id": "3", "role": "user", "text": "project runs in" + " /home/project/a" * 3})
    assert "project runs in /home/user/a" in exported(project, anonymous=True)


def test_the_setting_replaces_names_before_they_are_written(project):
    project.write(".basecoat/config.yaml", "privacy.names: replace\n")
    talk(project)
    pulse.write(project.ws.repo, "s", goal="Ask Zqana Zqberg")
    project.ws.lookup("holidays of Zqomar", tiers=["L4"])
    notes = pulse.read(project.ws.repo, "s")["goal"], usage_log.misses(project.ws.repo)[0]["query"]
    assert [re.sub("-.*", "", note) for note in notes] == ["Ask person", "holidays of person"]
    journal = "".join(file.read_text() for file in project.root.glob(".git/basecoat/sessions/journal/*"))
    assert "wrote it" in journal
    assert "zq" not in journal.lower()
    first, second = project.ws.session_sql("SELECT speaker, text FROM turns ORDER BY id")
    assert second["text"].split(", ")[:2] == [first["speaker"], first["text"].split()[0]]
