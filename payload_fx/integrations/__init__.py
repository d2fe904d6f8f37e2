"""Agent frameworks. Each module needs its own extra, and calls only the public API."""
