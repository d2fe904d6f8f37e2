import os

import pytest

import tests.integrations.conftest  # noqa: F401  It turns tracing off.
from payload_fx.session import Session
from tests.integrations.samples import PAYLOAD

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"


@pytest.fixture
def session():
    return Session.open(PAYLOAD).unwrap()
