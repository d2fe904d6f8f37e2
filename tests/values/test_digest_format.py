import pytest

from payload_fx.values import digest, freeze


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (None, "0217e4ba5939e0f93036eb33734d1d722b25af6362662f1dd49267a2faff1b54"),
        (
            {"b": [1.0, -255, 0.5], "a": "é"},
            "596c8596b5b5ca34ec91b62e758ba43717d59a80be0c8fe2893444cb1739c26f",
        ),
        ("x" * 1025, "7363d5b154d676cb5bec1e29df0d49dfa4aa9fa9ae800d3b15b72f3d66d885dd"),
        (list(range(300)), "2c59ce467caa9e5cf0c26cc2b207099825e889c1d0ce13d1035b65538c74df64"),
        ({str(n): n for n in range(600)}, "06b186223212f6b1b9de55b5427d23ff5d237254b023e275662399790b1b92f4"),
    ],
    ids=["scalar", "record", "long string", "long list", "wide object"],
)
def test_the_stored_format_never_changes(data, expected):
    assert digest(freeze(data)) == expected
