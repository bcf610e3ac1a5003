import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basecoat.safety import literals, redact
from tests.safety.secret_shapes import cases, keepers

LETTERS = "ab.(| \n\0"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(LETTERS, min_size=1, max_size=3), min_size=1, max_size=8), st.text(LETTERS))
def test_one_pass_finds_every_literal_even_where_they_overlap(sought, text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(literals, "_WORTH_LOADING", 0)
        assert literals.Literals(sought).within(text) == [literal for literal in sought if literal in text]


def test_a_process_that_has_read_much_redacts_as_a_hook_does(monkeypatch):
    texts = [case.text for case in cases()] + keepers()
    monkeypatch.setattr(literals, "_WORTH_LOADING", math.inf)
    as_a_hook = list(map(redact, texts))
    monkeypatch.setattr(literals, "_WORTH_LOADING", 0)
    assert list(map(redact, texts)) == as_a_hook != texts
