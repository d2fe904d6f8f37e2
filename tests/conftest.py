import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# Subprocesses must import this checkout, wherever they start.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))

# What CI cannot provide: a language model, a user other than root, and the folder beside the checkout.
OPTIONAL = ["PAYLOAD_FX_LLM_URL", "root may"]
if not (ROOT.parent / "shared").is_dir():
    OPTIONAL += ["../shared", "beside", "PAYLOAD_FX_MJ_DIR"]


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """The whole suite runs in two processes, unless `-n` says otherwise. A part starts faster in one."""
    is_whole = config.args_source == pytest.Config.ArgsSource.TESTPATHS and not config.option.usepdb
    if is_whole and getattr(config.option, "numprocesses", 0) is None and not hasattr(config, "workerinput"):
        config.option.numprocesses, config.option.dist = 2, "worksteal"


def pytest_sessionfinish(session):
    """Under PAYLOAD_FX_REQUIRE_ALL, a test that skipped for want of a package or a service fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if not os.environ.get("PAYLOAD_FX_REQUIRE_ALL") or reporter is None:
        return
    reasons = {report.longrepr[2] for report in reporter.stats.get("skipped", ())}
    if unwanted := sorted(reason for reason in reasons if not any(word in reason for word in OPTIONAL)):
        reporter.write_line(f"\nThese may not skip here: {unwanted}", red=True)
        session.exitstatus = 1
