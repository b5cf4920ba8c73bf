"""Printing: results on stdout, messages on stderr, plain when piped, and users' text never read as markup."""

import dataclasses
import json
import math
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from designer.errors import number
from designer.progress import show_progress

if TYPE_CHECKING:
    import pandas as pd

    from designer.landscape.readable import Readable

_UNWRAPPED, _UNCUT = 10_000, 14


def _console(*, stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=_UNWRAPPED if piped else None)


def show(result: RenderableType = "", style: str | None = None) -> None:
    """Print a result."""
    _console().print(result, style=style)


def say(message: str, style: str | None = None) -> None:
    """Print a message that is not part of the result."""
    _console(stderr=True).print(message, style=style)


def next_step(*words: object, why: str = "") -> None:
    """End a command with the one that is likely to follow; ``words`` come after ``designer``."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = f"Next: designer {join([str(word) for word in words])}" + (f"  # {why}" if why else "")
    _console(stderr=True).print(command, style="cyan", soft_wrap=True)


def _widths(rows: list[list[str]], room: int) -> list[int]:
    """Fit columns in a terminal by wrapping between words first, and only then cutting the longest words."""
    columns = list(zip(*rows, strict=True))
    widths = [max(1, *map(cell_len, column)) for column in columns]
    words = [min(max(map(cell_len, " ".join(column).split()), default=1), _UNCUT) for column in columns]
    while sum(widths) > max(room - len(widths) + 1, len(widths)):
        widths[max(range(len(widths)), key=lambda place: (widths[place] > words[place], widths[place]))] -= 1
    return widths


def show_table(frame: "pd.DataFrame", title: str = "", most: int | None = None) -> None:
    """Print a DataFrame, without its index, to three digits; ``most`` limits the rows."""
    from designer.files.output import frame_rows

    header = [str(name).replace("_", " ") if sys.stdout.isatty() else str(name) for name in frame.columns]
    rows = [map(number, row) for row in frame_rows(frame.iloc[:most])[1:]]
    _show_columns(rows, header, title, [dtype.kind in "iuf" for dtype in frame.dtypes])
    if most is not None and len(frame) > most:
        show(f"... and {len(frame) - most:,} more; --json gives them all.", "dim")
    show()


def show_rows(rows: Iterable[Iterable[object]], header: Iterable[str] = (), title: str = "") -> None:
    """Print rows like `show_table`, without rounding a volume or loading pandas, which is slow."""
    _show_columns([map(_exact, row) for row in rows], list(header), title, [])
    if title:
        show()


def _show_columns(rows: Iterable[Iterable[str | Text]], header: list[str], title: str, numeric: list[bool]) -> None:
    from rich import box
    from rich.table import Table

    console, terminal, cells = _console(), sys.stdout.isatty(), [list(row) for row in rows]
    widths = _widths([row for row in [header, *([*map(str, row)] for row in cells)] if row], console.width)
    # A terminal's box takes one space between columns; a second is added where there is room.
    gap = int(sum(widths) + 2 * len(widths) <= console.width) if terminal else 2
    lines = box.SIMPLE_HEAD if terminal else None
    table = Table(box=lines, padding=(0, gap, 0, 0), pad_edge=False, show_edge=False, show_header=bool(header))
    for width, name, right in zip_longest(widths, header, numeric):
        table.add_column(name or "", justify="right" if right else "left", overflow="fold", width=width)
    for row in cells:
        table.add_row(*row)
    if title:
        show(title, "bold")
    if terminal:
        console.print(table)
    else:
        show("\n".join("".join(part.text for part in line).rstrip() for line in console.render_lines(table, pad=False)))


def _exact(cell: object) -> str | Text:
    if isinstance(cell, Text):
        return cell
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def plain(value: Any) -> Any:
    """Turn DataFrames, dataclasses, models and arrays into what JSON holds; NaN becomes null."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value) if field.repr}
    if hasattr(value, "columns"):
        return plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def show_json(result: object) -> None:
    """Print a result as JSON."""
    print(json.dumps(plain(result), indent=2))


def show_result(result: "Readable", json: bool = False) -> None:
    """Print a result's sections, or the whole of it as JSON."""
    if json:
        show_json(result)
        return
    for title, body in result.sections():
        if not isinstance(body, list):
            if len(body):
                show_table(body, title)
        elif body:
            show(title, "bold")
            show("\n".join(body) + "\n")


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the library's progress on a terminal, and nothing when stderr is piped."""
    with show_progress(_bar if sys.stderr.isatty() else None):
        yield


def _bar(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    from rich.markup import escape
    from rich.progress import Progress

    # Only the outermost loop draws a bar.
    with Progress(console=_console(stderr=True), transient=True, redirect_stdout=False) as bars, show_progress(None):
        yield from bars.track(items, total=total, description=escape(description))
