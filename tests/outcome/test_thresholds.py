"""The analyzer's thresholds can be set, and it can be turned off."""

import payload_fx as fx
from tests.replying import OPEN, exchange


def test_thresholds_are_settable_and_analysis_can_be_off():
    def findings(analysis):
        return exchange({"t": "a"}, OPEN, {"t": "x" * 20}, form="whole", analysis=analysis).unwrap().findings

    assert findings(None) == findings(fx.Thresholds()) == ()
    [finding] = findings(fx.Thresholds(long_text=20))
    assert finding.message == "Content reduced by 95.0% (from 20 to 1 characters)"
