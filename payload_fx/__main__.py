"""`python -m payload_fx` is the `payload-fx` command."""

import sys

from payload_fx.cli import main

if __name__ == "__main__":
    sys.exit(main())
