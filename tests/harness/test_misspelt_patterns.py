import warnings

import pytest

from payload_fx.testing import assert_never_changes, assert_never_sees


@pytest.mark.parametrize(
    ("sample", "pattern", "hint"),
    [
        ({"payee": "a"}, "paye", '"payee"'),
        ({"other": "a"}, "paye", '"payee"'),
        ({"order": {"ssn": "a"}}, "order.SSN", '"ssn"'),
        ({"items": [{"price": 1}]}, "items.price", r"\[\*\]"),
    ],
)
@pytest.mark.parametrize("assertion", [assert_never_changes, assert_never_sees])
def test_a_near_miss_is_pointed_out_at_the_callers_line(assertion, sample, pattern, hint):
    with pytest.warns(UserWarning, match=hint) as said:
        assertion(sample, {"read": ["payee"], "write": ["payee"]}, pattern)
    assert [warning.filename for warning in said] == [__file__]


def test_a_key_that_lies_elsewhere_is_pointed_out():
    with pytest.warns(UserWarning, match=r"customer\.ssn"):
        assert_never_sees({"customer": {"name": "Ada", "ssn": "1"}}, {"read": ["customer"]}, "ssn")


def test_a_place_that_is_there_gets_no_warning():
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert_never_sees({"payee": "a", "total": 1}, {"read": ["payee"]}, "total")
    assert not said
