from hypothesis import given
from hypothesis import strategies as st

from basecoat.ladder.packed_rows import PackedRows

NAMES = st.text("ab |%@\n\ud800é", max_size=3)
ROWS = st.dictionaries(NAMES, st.lists(st.integers(0, 999), max_size=3).map(tuple))


@given(st.lists(ROWS, max_size=3), NAMES)
def test_a_table_reads_like_a_dictionary_however_often_it_is_saved(rounds, other):
    table, expected = PackedRows(), {}
    for changes in rounds:
        table = PackedRows(table.saved())
        for name, row in changes.items():
            table[name] = expected[name] = row
    for copy in (table, PackedRows(table.saved())):
        assert copy.rows() == {name: row for name, row in expected.items() if row}
        assert [copy[name] for name in (*expected, other)] == [*expected.values(), expected.get(other, ())]


def test_past_its_limit_a_table_keeps_the_highest_rows():
    table = PackedRows()
    table["a"], table["b"], table["c"] = (1, 30), (2, 4), (3, 100)
    assert list(PackedRows(table.saved(limit=2, by=1)).rows()) == ["a", "c"]
