"""Properties of silence and of merged usage, on simulated teams."""

from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat.ladder import rules, silence
from basecoat.ladder.usage_record import UsageRecord, decode, encode, merged_field
from tests.ladder.support import DEFAULTS, ledger, memory
from tests.ladder.test_rules import IDS, histories

START = 20_000
SILENT = DEFAULTS["promote.silent_days"]
seeded = settings(derandomize=True, max_examples=200)
errors = st.sampled_from([-9000, -400, -70, 0, 70, 400, 9000])


class Remote:
    """Clones that work and sync, each by its own clock."""

    def __init__(self):
        self.records, self.syncs = {}, {}

    def work(self, name, today, sessions=1):
        others = [record for other, record in self.records.items() if other != name]
        previous = self.syncs.get(name, silence.NEVER)
        own = UsageRecord(name, previous.sessions + sessions, today, {})
        self.syncs[name] = silence.measure(previous, others, today=today, sessions=own.sessions)
        own = silence.with_team_day(own, today=today, latest_known=max([START, *(other.day for other in others)]))
        self.records[name] = decode(name, encode(own, [], 20))
        return silent(self.syncs[name])

    def seen_by_ci(self, today):
        return silent(silence.measure(silence.NEVER, list(self.records.values()), today=today, sessions=0))


def silent(sync):
    return {name for name, heard in sync.heard.items() if heard.silent_days >= SILENT}


@seeded
@given(st.integers(1, 3), st.integers(0, 3), st.lists(st.tuples(errors, st.integers(1, 9), st.randoms()), max_size=12))
def test_one_wrong_clock_silences_nobody_who_works(size, wrong, weeks):
    remote = Remote()
    for week, (error, sessions, random) in enumerate(weeks):
        today = START + 7 * week
        for number in random.sample(range(size), size):
            assert not remote.work(str(number), today + error * (number == wrong), sessions)
            assert not remote.seen_by_ci(today + error * (wrong >= size))


@seeded
@given(errors, errors, st.integers(1, 20))
def test_a_leaver_goes_silent_whatever_the_clocks_say(theirs, ours, sessions):
    remote = Remote()
    remote.work("leaver", START + theirs)
    for week in range(35):
        found = remote.work("stayer", START + ours + 7 * week, sessions)
    assert found == {"leaver"}


def test_two_clocks_that_agree_need_no_sessions():
    remote = Remote()
    remote.work("leaver", START)
    assert not remote.work("stayer", START + SILENT)
    assert remote.seen_by_ci(START + SILENT) == {"leaver"}
    assert not remote.seen_by_ci(START + SILENT - 1)


@seeded
@given(st.lists(histories, min_size=1, max_size=3), st.permutations(IDS))
def test_a_merged_memory_has_the_evidence_that_one_memory_would_have_had(team, ids):
    first, second, third = map(memory, ids[:3])
    second = second._replace(merged=merged_field([second, third]))
    kept = first._replace(merged=merged_field([first, second]))
    as_one = [[[kept.id for id in used if id in ids[:3]] for used in sessions] for sessions in team]
    actual, expected = (
        rules.Team([ledger(f"c{at}", sessions) for at, sessions in enumerate(usage)], DEFAULTS)
        for usage in (team, as_one)
    )
    assert actual.evidence(kept)[:2] == expected.evidence(first)[:2]
    assert actual.evidence(kept).idle_for == expected.evidence(first).idle_for
    assert actual.earned(kept, actual.evidence(kept)) == expected.earned(first, expected.evidence(first))
    assert actual.evidence(kept._replace(epoch=1)).uses == 0
