"""Agent frameworks. Each needs its own extra, and takes every reply through `turn`."""

from importlib.util import find_spec


def require_extra(extra: str, *packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            command = f"pip install '.[{extra}]'"
            cause = f"this integration needs {package}; in your clone of payload_fx, run: {command}"
            raise ModuleNotFoundError(cause, name=package)
