"""Numbers, names and commands as a page writes them."""

import re
import shlex
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from designer.errors import number
from designer.version import __version__


def banded(value: float, low: float, high: float) -> str:
    """Write a value with its band; what is tiny beside the band's width is 0."""
    return "{} ({} to {})".format(*(number(0 if abs(x) < 1e-3 * (high - low) else x) for x in (value, low, high)))


def slug(name: str) -> str:
    """Make a name safe as part of a file's name."""
    return re.sub(r"[\W_]+", "-", name.casefold())[:40].strip("-")


def source_name(path: str | Path) -> str:
    """Name a source without the folders above it, which mean nothing to whoever is sent the page."""
    return Path(path).resolve().name


def command(words: Sequence[str | Path]) -> str:
    """Write a command line; ``words`` come after ``designer``."""
    return shlex.join(["designer", *(source_name(word) if isinstance(word, Path) else word for word in words)])


def with_options(name: str, options: Mapping[str, object]) -> str:
    """Name a method with the options that are set."""
    given = ", ".join(f"{key}={value}" for key, value in options.items() if value not in (None, [], {}))
    return f"'{name}' ({given})" if given else f"'{name}'"


def software() -> str:
    """Name the releases that computed and drew a report."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "matplotlib"))
    return f"consortium-designer {__version__} ({libraries})"
