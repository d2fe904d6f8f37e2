"""What a user is told when a framework is not installed."""

from importlib.util import find_spec


def require_extra(extra: str, *packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            command = f"pip install '.[{extra}]'"
            cause = f"this integration needs {package}; in your clone of payload_fx, run: {command}"
            raise ModuleNotFoundError(cause, name=package)
