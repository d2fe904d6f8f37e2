import asyncio

import pytest

import payload_fx as fx


@pytest.fixture(params=["sync", "async"])
def run(request):
    return fx.run if request.param == "sync" else lambda *args: asyncio.run(fx.run_async(*args))
