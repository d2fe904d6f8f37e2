import os
from pathlib import Path

ROOT = Path(__file__).parent.parent

# Subprocesses must import this checkout, wherever they start.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
