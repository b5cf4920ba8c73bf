"""Progress of long work. The library reports it; whoever calls decides how it is shown."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

_Item = TypeVar("_Item")


class Display(Protocol):
    """Shows progress while it passes items through."""

    def __call__(self, items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        """Yield every item."""


_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def show_progress(display: Display | None) -> Iterator[None]:
    """Send progress to ``display`` inside this block."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def track(items: Iterable[_Item], description: str, total: int | None = None) -> Iterable[_Item]:
    """Iterate over ``items``, reporting each step."""
    display = _display.get()
    if display is None:
        return items
    return display(items, description, len(items) if isinstance(items, Sized) else total)
