"""Lets commands share a group of flags, and receive them as one value."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any


def flags_for(name: str, build: Callable[..., object]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return a decorator that swaps a command's parameter ``name`` for the flags that ``build`` makes it from."""
    flags = inspect.signature(build).parameters

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def run(**given: Any) -> Any:
            built = build(**{flag: given.pop(flag) for flag in flags})
            return command(**given, **{name: built})

        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != name]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *flags.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
