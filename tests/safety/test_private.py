import json

import pytest

from basecoat.errors import BasecoatError, UnsafeError
from basecoat.safety import redact

TAGGED = "<private>Zebra Road</private>"
RULE = "Test parcels go out on Fridays."


def shared_text(project):
    found = [path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts]
    return "\n".join(f"{path.relative_to(project.root)}\n{path.read_text()}" for path in found).lower()


@pytest.mark.parametrize("text", [f"Send it to {TAGGED}.", "Send it to <PRIVATE>Zebra Road", f"One.\n\n{TAGGED}"])
def test_private_text_is_refused_when_stored_or_edited(project, text):
    id = project.ws.remember(RULE)["id"]
    with pytest.raises(UnsafeError, match="--scope personal"):
        project.ws.remember(text)
    with pytest.raises(UnsafeError):
        project.ws.edit(id, text)
    with pytest.raises(UnsafeError):
        project.ws.edit(id, content=text)
    assert len(project.ws.remember_many([json.dumps({"text": text})])["refused"]) == 1
    assert "zebra" not in shared_text(project)


@pytest.mark.parametrize("field", ["subject", "domain", "source", "triggers", "apply_to", "agents"])
def test_private_text_is_refused_in_a_header_field(project, field):
    with pytest.raises(BasecoatError):
        project.ws.remember(RULE, **{field: TAGGED})
    assert "zebra" not in shared_text(project)


def test_a_personal_memory_keeps_private_text_but_is_not_named_after_it(project):
    id = project.ws.remember(f"{TAGGED} gets the parcels.", scope="personal")["id"]
    assert id == "me/general:gets-parcels"
    project.ws.edit(id, f"{TAGGED} gets the letters.")
    assert TAGGED in project.ws.catalog().memory(id).text


def test_a_rule_may_mention_the_tag(project):
    text = "Wrap addresses in `<private>` before you paste them."
    assert project.ws.remember(text)["outcome"] == "created"
    assert redact(text) == text


def test_adopting_leaves_a_private_block_of_several_rules_in_its_file(project):
    block = "<private>\n\n## Zebra\n\n- Parcels go to Zebra Road.\n- Ring the Zebra bell twice.\n\n</private>\n"
    file = project.root / "CLAUDE.md"
    file.write_text(f"# Rules\n\n- Ask {TAGGED} for labels.\n\n{block}\n## Testing\n\n- {RULE}\n")
    project.ws.adopt(["CLAUDE.md"], move=True)
    assert block in file.read_text()
    assert TAGGED in file.read_text()
    file.unlink()
    assert "zebra" not in shared_text(project)
    assert RULE.lower() in shared_text(project)


def test_a_hand_written_file_is_served_masked_reported_and_not_compiled(project):
    file = project.root / ".basecoat/memories/ops/parcels.md"
    file.parent.mkdir(parents=True)
    triggers = "[<private>a, zebra, b</private>]"
    file.write_text(f"---\ntier: L1\npinned: true\ntriggers: {triggers}\n---\nParcels go to {TAGGED} on Fridays.\n")
    project.ws.compile()
    assert "zebra" not in repr(project.ws.catalog().memory("ops:parcels")).lower()
    assert "holds <private> text" in json.dumps(project.ws.check())
    file.unlink()
    assert "zebra" not in shared_text(project)


def test_an_agents_tools_refuse_private_text(project):
    id = project.ws.remember(RULE)["id"]
    for request in (
        lambda: project.ws.agent_remember(f"Send it to {TAGGED}.", subject="ops:parcels"),
        lambda: project.ws.agent_remember("Send it by post.", subject="ops:parcels", reason=TAGGED),
        lambda: project.ws.agent_change(id, "replace", text=TAGGED),
        lambda: project.ws.agent_change(id, "downvote", reason=TAGGED),
    ):
        with pytest.raises(UnsafeError):
            request()
    assert "zebra" not in shared_text(project)
