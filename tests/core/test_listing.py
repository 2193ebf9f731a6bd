import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chronotalk.v1.results_pb2 import QueryTableRequest
from chronotalk_server.core.listing import Condition, Paging, parse_filter
from chronotalk_server.methods.feedback import InputError


def test_conditions_are_joined_by_and():
    assert parse_filter('labels.run = "a AND b" AND padj<=0.05') == [
        Condition("labels.run", operator.eq, "a AND b"),
        Condition("padj", operator.le, "0.05"),
    ]


@pytest.mark.parametrize("text", ["a", "a =", "a = 1 OR b = 2", 'a = "open', "a = 1 AND", "a = 1 b = 2"])
def test_what_is_not_understood_is_refused_and_not_ignored(text):
    with pytest.raises(InputError, match="INVALID_FILTER"):
        parse_filter(text)


@given(st.text().filter(lambda text: "\0" not in text))
def test_any_text_survives_quoting(value):
    quoted = value.replace("\\", "\\\\").replace('"', '\\"')

    assert [condition.value for condition in parse_filter(f'source = "{quoted}"')] == [value]


@given(st.text())
def test_a_token_that_we_did_not_make_is_refused(token):
    with pytest.raises(InputError, match="INVALID_PAGE_TOKEN"):
        Paging(QueryTableRequest(page_token=f"x{token}")).position(int)


def test_a_token_serves_only_its_own_query():
    token = Paging(QueryTableRequest(name="a", filter="z > 1")).token(50)

    assert Paging(QueryTableRequest(name="a", filter="z > 1", page_size=7, page_token=token)).position(
        int
    ) == [50]
    with pytest.raises(InputError):
        Paging(QueryTableRequest(name="b", filter="z > 1", page_token=token)).position(int)
