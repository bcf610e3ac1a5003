import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat.ladder import rules
from basecoat.ladder.usage_record import UsageRecord, Use, decode, encode, key
from tests.ladder.support import DEFAULTS, ledger, memory

A, B, C = "t:a", "t:b", "t:c"
ROOM_FOR_ONE = {"budget.l2": 20}


def plan(memories, ledgers, barred=(), **changed):
    return rules.plan(memories, rules.Team(ledgers, DEFAULTS | changed), barred)


def tiers(memories, ledgers, barred=(), **changed):
    return {move.memory.id: move.to for move in plan(memories, ledgers, barred, **changed)}


def after(memories, moves):
    moved = {move.memory.id: move.moved for move in moves}
    return [moved.get(one.id, one) for one in memories]


@pytest.mark.parametrize(
    ("tier", "sessions", "expected"),
    [
        ("L4", [[A, A]], None),
        ("L4", [[A, A, A]], "L2"),
        ("L2", [[A]] * 4, None),
        ("L2", [[A]] * 5, "L1"),
        ("L1", [[A]] * 9, None),
        ("L1", [[], [A]] * 5, "L0"),
        ("L1", [[]] * 11 + [[A]] * 9, None),
        ("L4", [[]] * 50 + [[A]] * 10, "L0"),
        ("L0", [[A]] * 10 + [[], [], [], [A]] * 5, None),
        ("L0", [[A]] * 10 + [[], [], [], [], [A]] * 4, "L1"),
        ("L2", [[A, A, A]] + [[]] * 9, None),
        ("L2", [[A, A, A]] + [[]] * 10, "L4"),
        ("L1", [[A]] * 5 + [[]] * 10, "L4"),
        ("L0", [[A]] * 20 + [[]] * 10, "L4"),
        ("L0", [[A]] * 10 + [[]] * 500, "L4"),
        ("L4", [[A]] * 5 + [[]] * 10, None),
    ],
)
def test_one_contributors_thresholds(tier, sessions, expected):
    assert tiers([memory(A, tier=tier)], [ledger("me", sessions)]).get(A) == expected


def test_sessions_add_up_across_contributors():
    assert tiers([memory(A)], [ledger(name, [[A], [A]]) for name in "xyz"]) == {A: "L1"}


def test_a_large_team_needs_a_share_for_l1():
    others = [ledger(f"other{number}", [[]] * 20) for number in range(5)]
    assert tiers([memory(A)], [ledger("me", [[]] * 15 + [[A]] * 5), *others]) == {A: "L2"}
    assert tiers([memory(A)], [ledger("me", [[]] * 14 + [[A]] * 6), *others]) == {A: "L1"}


def test_one_user_keeps_a_memory_whatever_the_others_do():
    busy, keeper = ledger("busy", [[A, A]] + [[]] * 30), ledger("keeper", [[A], [], []])
    assert tiers([memory(A, tier="L2")], [busy, keeper]) == {}


@pytest.mark.parametrize(("days", "expected"), [(59, {}), (60, {A: "L4"}), (179, {A: "L4"}), (180, {})])
def test_a_leaver_holds_nothing_and_is_later_forgotten(days, expected):
    assert tiers([memory(A, tier="L2")], [ledger("gone", [[A] * 3], day=20_000 - days), ledger("me", [[]])]) == expected


def test_usage_that_explains_only_l1_leaves_l0_alone():
    assert tiers([memory(A, tier="L0")], [ledger("me", [[A], [], [], []] * 8 + [[]] * 30)]) == {}


def test_an_l0_that_the_team_earned_together_can_fall():
    early = [ledger(name, [[A], [A]]) for name in "vwxyz"]
    assert tiers([memory(A)], early) == {A: "L0"}
    assert tiers([memory(A, tier="L0")], [ledger(name, [[A], [A]] + [[]] * 40) for name in "vwxyz"]) == {A: "L4"}


def test_a_fall_starts_an_epoch_in_which_older_uses_do_not_count():
    (fall,) = plan([memory(A, tier="L2")], [ledger("me", [[A] * 3] + [[]] * 10)])
    assert fall.moved.epoch == 1
    assert tiers([fall.moved], [ledger("other", [[A]] * 10)]) == {}
    assert tiers([fall.moved], [ledger("other", [[A]] * 3, epoch=1)]) == {A: "L2"}


@pytest.mark.parametrize(("uses", "expected"), [(5, {}), (6, {A: "L4", B: "L2"})])
def test_a_newcomer_needs_twice_a_residents_use(uses, expected):
    usage = [ledger("me", [[A] * 3 + [B] * uses])]
    assert tiers([memory(A, tier="L2"), memory(B)], usage, **ROOM_FOR_ONE) == expected


def test_those_without_room_wait_a_tier_lower():
    (first, second) = plan([memory(A), memory(B)], [ledger("me", [[A, B]] * 5 + [[B]])], **{"budget.l1_scope": 12})
    assert (first.to, second.to) == ("L2", "L1")
    assert "waits for room in L1" in first.reason


def test_l1_has_a_budget_for_each_scope_and_one_for_all():
    memories = [memory(id, apply_to=(f"{id[2]}/**",)) for id in (A, B, C)]
    usage = [ledger("me", [[A, B, C]] * 5)]
    assert tiers(memories, usage, **{"budget.l1_scope": 12}) == dict.fromkeys((A, B, C), "L1")
    assert tiers(memories, usage, **{"budget.l1": 20}) == {A: "L1", B: "L1", C: "L2"}


def test_pinned_and_barred_memories_take_no_room_and_barred_ones_do_not_climb():
    memories = [memory(A, tier="L2", pinned=True), memory(B, tier="L2"), memory(C)]
    assert tiers(memories, [ledger("me", [[A, B]] * 6 + [[C] * 3])], [B], **ROOM_FOR_ONE) == {C: "L2"}


def test_a_manual_promotion_explains_its_tier_but_earns_nothing():
    def granted(sessions):
        return [UsageRecord("me", sessions, 20_000, {key(A): Use(last=20, granted=3, granted_at=20)})]

    assert tiers([memory(A, tier="L0")], granted(29)) == {}
    assert tiers([memory(A, tier="L0")], granted(30)) == {A: "L4"}
    assert tiers([memory(A)], granted(20)) == {}


def test_org_memories_move_between_their_two_tiers():
    assert tiers([memory("org/t:a")], [ledger("me", [["org/t:a"]] * 20)]) == {"org/t:a": "L2s"}
    assert tiers([memory("org/t:a", tier="L2s")], [ledger("me", [["org/t:a"]] * 3 + [[]] * 10)]) == {"org/t:a": "L3s"}


IDS = [f"t:{letter}" for letter in "abcdef"]


def libraries(tier=st.sampled_from(["L4", "L2", "L1", "L0"])):  # noqa: B008
    text = st.integers(1, 12).map(lambda words: "word " * words)
    scope, pinned = st.sampled_from([(), ("src/**",)]), st.sampled_from([False] * 5 + [True])
    return st.tuples(*(st.builds(memory, st.just(id), text, tier=tier, apply_to=scope, pinned=pinned) for id in IDS))


phases = st.tuples(st.lists(st.sampled_from(IDS), max_size=6), st.integers(1, 9))
histories = st.lists(phases, max_size=5).map(lambda found: [ids for ids, times in found for _ in range(times)])
teams = st.lists(st.tuples(histories, st.sampled_from([20_000, 20_000, 19_930])), max_size=3).map(
    lambda found: [ledger(f"c{number}", sessions, day) for number, (sessions, day) in enumerate(found)]
)
budgets = st.fixed_dictionaries({f"budget.{name}": st.integers(0, 70) for name in ("l0", "l1", "l1_scope", "l2")})


@settings(max_examples=200)
@given(libraries(), teams, budgets, st.sets(st.sampled_from(IDS), max_size=1))
def test_a_second_run_changes_nothing_and_pinned_memories_never_move(memories, ledgers, limits, barred):
    moves = plan(memories, ledgers, barred, **limits)
    assert not any(move.memory.pinned for move in moves)
    assert plan(after(memories, moves), ledgers, barred, **limits) == []


@given(libraries(), st.lists(histories, max_size=3), budgets, st.randoms())
def test_order_and_repetition_of_ledgers_do_not_matter(memories, team, limits, random):
    ledgers = [ledger(f"c{number}", sessions) for number, sessions in enumerate(team)]
    older = [ledger(f"c{number}", sessions[: len(sessions) // 2]) for number, sessions in enumerate(team)]
    mixed = random.sample(ledgers * 2 + older, len(ledgers) * 3)
    assert plan(random.sample(memories, len(memories)), mixed, **limits) == plan(memories, ledgers, **limits)


@given(libraries(), teams, budgets)
def test_ledgers_decide_the_same_after_travelling(memories, ledgers, limits):
    arrived = [decode(one.contributor, encode(one, IDS, 20)) for one in ledgers]
    assert plan(memories, arrived, **limits) == plan(memories, ledgers, **limits)


@given(libraries(st.just("L4")), histories, budgets)
def test_the_ladder_never_exceeds_a_budget(memories, sessions, limits):
    for count in range(0, len(sessions) + 3, 3):
        memories = after(memories, plan(memories, [ledger("me", sessions[:count])], **limits))
        assert rules.overflow(memories, DEFAULTS | limits) == []


@given(libraries(st.just("L4")), histories, budgets)
def test_whatever_climbed_falls_when_it_is_only_loaded(memories, sessions, limits):
    memories = after(memories, plan(memories, [ledger("me", sessions)], **limits))
    memories = after(memories, plan(memories, [ledger("me", sessions + [[]] * 10)], **limits))
    assert {one.tier for one in memories} == {"L4"}


@given(libraries(), budgets, st.sampled_from(IDS), st.integers(0, 40))
def test_a_fresh_clone_or_one_with_a_single_use_demotes_nothing(memories, limits, id, idle):
    assert plan(memories, [], **limits) == []
    assert plan(memories, [ledger("me", [[id]] + [[]] * idle)], **limits) == []
