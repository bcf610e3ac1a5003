import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.search import text, vocabulary


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("getUserLedgerById", "user ledger"),
        ("parseHTTPResponse", "http response"),
        ("max_retry_count", "retries"),
        ("We were deploying", "deployment"),
        ("Café", "cafe\u0301"),
        ("ＡＰＩ", "api"),
        ("数据库迁移必须可以回滚", "迁移"),
        ("デプロイは金曜日に行わない", "デプロイ"),
    ],
)
def test_a_query_shares_all_its_terms_with_the_text_it_means(written, asked):
    assert set(text.terms(asked)) <= set(text.terms(written))
    assert text.terms(asked)


@given(st.text(st.characters()))
def test_any_text_has_terms_with_weights(anything):
    for term in text.terms(anything):
        assert 0 < vocabulary.weight(term) <= 1
        assert term in vocabulary.variants(term)


def test_variants_lead_both_ways():
    for term in text.terms(vocabulary._SAME):
        assert all(term in vocabulary.variants(other) for other in vocabulary.variants(term)), term


def test_chat_says_less_than_jargon():
    weights = [vocabulary.weight(*text.terms(word)) for word in ("please", "files", "request", "kubernetes")]
    assert weights == sorted(set(weights))


@given(st.text("aab1ABC_é .\n"))
def test_each_camel_case_name_is_followed_by_its_words(written):
    def with_words(name):
        return " ".join([name[0], *re.findall(text._PART, name[0])])

    assert text._with_name_parts(written) == re.sub(text._CAMEL, with_words, written)
