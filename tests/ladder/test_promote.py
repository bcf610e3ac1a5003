import pytest

from basecoat import BasecoatError, files
from basecoat.jobs import compiling, counting, moving
from basecoat.ladder import usage_log
from tests.ladder.support import AGENT, HOT_INDEX, idle, moves, store, tree, use

A, B = "t:a", "t:b"


def standing(project, id=A):
    ws = project.ws
    return moving.standing(ws, [ws.catalog().memory(id)])[id]


def test_remember_three_lookups_and_promote_need_no_set_up(project):
    project.run("remember", "Run migrations with make migrate", "--subject", "db:migrate")
    said = [project.run("lookup", "run migrations") for _ in range(3)]
    assert ["promote" in done.stdout + done.stderr for done in said] == [False, False, True]
    before = tree(project)
    assert "L4 → L2  3 uses" in project.run("promote", "--dry-run").stdout
    assert project.json("promote", "--check", code=1)["moves"]
    assert tree(project) == before
    assert moves(project.json("promote")) == [("db:migrate", "L4", "L2")]
    assert "make migrate" in project.read(HOT_INDEX)
    assert project.run("promote", "--check").stdout == "Nothing to move.\n"


def test_a_memory_climbs_the_whole_ladder_and_falls_off_it(project):
    store(project, A)
    steps = []
    for number in range(10):
        use(project, A, [f"s{number}"])
        steps += [(number + 1, move["to"]) for move in project.ws.promote()["moves"]]
    assert steps == [(3, "L2"), (5, "L1"), (10, "L0")]
    idle(project, 10)
    assert moves(project.ws.promote()) == [(A, "L0", "L4")]
    assert [move["reason"] for move in usage_log.moves(project.ws.repo)] == [
        "3 uses",
        "used in 5 sessions",
        "used in 10 of 10 recent sessions",
        "idle for 10 sessions",
    ]
    assert (list(tree(project)), standing(project)["uses"]) == ([".basecoat/memories/t/a.md"], 0)


def test_loading_listing_and_showing_keep_nothing_hot(project):
    store(project, A)
    use(project, A, ["one"] * 3)
    ws = project.ws
    ws.promote()
    for number in range(10):
        assert "Keep it simple" in ws.context()["text"]
        ws.show(A), ws.memories(), ws.lookup("keep it simple", count=False)
        ws.lookup("something unrelated", session=f"s{number}")
    assert moves(ws.promote()) == [(A, "L2", "L4")]


def test_standing_gives_heat_and_what_the_next_move_needs(project):
    store(project, A)
    use(project, A, ["one"] * 2)
    assert standing(project) == {"uses": 2, "sessions": 1, "heat": "cold", "next": "1 more use for L2", "earned": None}
    use(project, A, ["one"])
    assert (standing(project)["heat"], standing(project)["earned"]) == ("warm", "L2")
    project.ws.promote()
    use(project, A, ["two"] * 7)
    idle(project, 4)
    assert standing(project)["heat"] == "hot"
    assert standing(project)["next"] == "use in 3 more sessions for L1; falls to L4 after 6 more idle sessions"


def test_a_move_without_room_is_announced_only_until_promote_has_run(project):
    project.write(".basecoat/config.yaml", "budget.l2: 5\n")
    store(project, A)
    use(project, A, ["one"] * 3)
    ws = project.ws
    items = [ws.catalog().get(A)]
    assert counting.earned(ws, items) == {A: "L2"}
    assert moves(ws.promote()) == []
    assert (counting.earned(ws, items), standing(project)["next"]) == ({}, "waits for room in L2")


def test_a_disputed_memory_is_out_and_does_not_climb_until_a_person_clears_it(project):
    store(project, A, tier="L2")
    project.run("feedback", A, "--wrong", "--reason", "we: changed\nthat")
    assert project.ws.show(A)["disputed"] == "we: changed that"
    use(project, A, map(str, range(5)))
    assert moves(project.ws.promote()) == [] and HOT_INDEX not in tree(project)
    with pytest.raises(BasecoatError, match="disputed"):
        project.ws.promote(A, to="L1")
    project.ws.edit(A, undispute=True)
    assert HOT_INDEX in tree(project)
    assert moves(project.ws.promote()) == [(A, "L2", "L1")]


def test_helpful_feedback_is_a_use(project):
    store(project, A)
    assert [project.ws.feedback(A, helpful=True)["earned"] for _ in range(3)] == [None, None, "L2"]


@pytest.mark.parametrize("earlier", [0, 30])
def test_a_manual_promotion_holds_until_the_memory_is_idle(project, earlier):
    store(project, A)
    idle(project, earlier, "earlier")
    project.ws.promote(A, to="l0")
    idle(project, 9)
    assert moves(project.ws.promote()) == []
    idle(project, 10)
    assert moves(project.ws.promote()) == [(A, "L0", "L4")]


@pytest.mark.parametrize("to", ["L2", "L4"])
def test_a_manual_move_down_is_not_undone(project, to):
    store(project, A)
    use(project, A, map(str, range(5)))
    project.ws.promote()
    assert moves(project.ws.promote(A, to=to)) == [(A, "L1", to)]
    assert moves(project.ws.promote()) == []


def test_a_manual_promotion_makes_room_or_is_refused(project):
    project.write(".basecoat/config.yaml", "budget.l2: 20\n")
    store(project, A), store(project, B), store(project, "t:long", "word " * 40)
    use(project, A, ["one"] * 3)
    project.ws.promote()
    with pytest.raises(BasecoatError, match="no room"):
        project.ws.promote("t:long", to="L2")
    assert moves(project.ws.promote(B, to="L2")) == [(B, "L4", "L2"), (A, "L2", "L4")]
    assert moves(project.ws.promote()) == []


def test_a_pinned_memory_is_not_demoted_by_hand(project):
    store(project, A, tier="L2", pinned="true")
    with pytest.raises(BasecoatError, match="unpin"):
        project.ws.demote(A)


def test_a_tier_that_a_merge_has_overfilled_is_reported(project):
    project.write(".basecoat/config.yaml", "budget.l2: 20\n")
    store(project, A, tier="L2"), store(project, B, tier="L2")
    assert moves(project.ws.promote()) == []
    assert "budget.l2" in compiling.ladder_problems(project.ws)[0][2]


def test_promote_leaves_a_repository_alone_until_something_moves(project):
    project.write("agents/a.agent.md", AGENT)
    assert project.ws.promote()["changed"] == compiling.ladder_problems(project.ws) == []


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (("promote", A), 2),
        (("promote", A, "--to", "L3"), 2),
        (("feedback", A), 2),
        (("demote", "t:none"), 1),
        (("feedback", "t:none", "--helpful"), 1),
    ],
)
def test_mistakes_get_a_message(project, args, code):
    store(project, A)
    assert project.run(*args, code=code).stderr.startswith("error: ")


def test_an_open_workspace_sees_new_settings(project):
    store(project, A)
    use(project, A, ["one"])
    ws = project.ws
    assert moves(ws.promote()) == []
    project.write(".basecoat/config.yaml", "promote.l2_uses: 1\n")
    assert moves(ws.promote()) == [(A, "L4", "L2")]


@pytest.mark.parametrize(("others", "needs"), [(0, "5 more sessions before L0"), (7, "use in 6 of 12 recent sessions")])
def test_standing_says_what_l0_needs(project, others, needs):
    store(project, A, tier="L1")
    idle(project, others)
    use(project, A, map(str, range(5)))
    assert standing(project)["next"].startswith(needs)


def test_demoting_again_changes_nothing_unless_there_are_uses_to_reset(project):
    store(project, A)
    project.ws.promote(A, to="L2")
    assert f"removed {HOT_INDEX}" in project.run("demote", A).stdout
    before = tree(project)
    assert (moves(project.ws.demote(A)), tree(project)) == ([], before)
    use(project, A, ["one"] * 3)
    project.ws.demote(A)
    assert moves(project.ws.promote()) == []


def test_a_move_can_be_refused_as_the_hook_says(project):
    store(project, A)
    project.commit()
    use(project, A, ["one"] * 3)
    assert "To refuse a move" in project.run("promote", "--hook", code=1).stdout
    project.ws.promote(A, to="L4")
    project.ws.pin(A)
    project.commit()
    use(project, A, ["two"] * 3)
    assert (project.run("promote", "--hook").stdout, HOT_INDEX in tree(project)) == ("", False)


def test_a_users_own_settings_do_not_change_generated_files(project):
    store(project, A, tier="L2")
    project.ws.compile()
    files.write_atomic(project.ws.repo.home / "config.yaml", "compile.agents_md: true\n")
    assert project.ws.compile(check=True)["changed"] == []
    assert "only a project's settings" in project.ws.repo.settings.ignored[0][1]
