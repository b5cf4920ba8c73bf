"""A figure that is drawn when it is asked for: for a page, a file, a notebook, or further work in matplotlib."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from designer.errors import InputError, listed
from designer.files.output import write_file
from designer.files.sheets import PathLike
from designer.report.drawing import STYLE, printable

PAGE_WIDTH = 9.0
"""The width, in inches, of a figure that fills a page's column."""
_DPI, _POINTS_PER_INCH = 200, 72
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "png": {},
    "pdf": {"CreationDate": None},
}


class Spot(NamedTuple):
    """Text that appears when the pointer comes within ``radius`` points of a place in the data."""

    axes: Axes
    x: float
    y: float
    text: str
    radius: float = 4


def check_format(path: PathLike) -> str:
    """Return the format that a figure's file name asks for, or refuse it."""
    ending = Path(path).suffix.lower()[1:]
    if ending not in _UNDATED:
        raise InputError(f"{path}: a figure cannot be written in that format. Choose from {listed(_UNDATED)}.")
    return ending


@dataclass(frozen=True, repr=False)
class Chart:
    """One figure. ``name`` is the stem of its file, ``size`` is in inches, and ``draw`` fills an empty figure."""

    name: str
    title: str
    caption: str
    size: tuple[float, float]
    draw: Callable[[Figure], Iterable[Spot]]

    def __repr__(self) -> str:
        return f"<Chart {self.name}: {self.title}>"

    def figure(self) -> Figure:
        """Draw a new matplotlib figure, to change or save as you like."""
        with self._drawn() as (figure, _):
            return figure

    def svg(self) -> str:
        """Return an ``<svg>`` element whose text stays text, with a tooltip on each spot."""
        stream = io.StringIO()
        with self._drawn() as (figure, spots), warnings.catch_warnings():
            # The viewer's own fonts draw the text, so a character that matplotlib's font lacks is no loss.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            # Unlike savefig, this draws only once, and leaves the figure measured in points, as the spots need.
            FigureCanvasSVG(figure).print_svg(stream, metadata=_UNDATED["svg"])  # type: ignore[no-untyped-call]
        drawing = stream.getvalue()
        # Matplotlib numbers its groups from 1 in every figure, and a page must not repeat an id.
        drawing = re.sub(r'<g id="[^"]*"', "<g", drawing[drawing.index("<svg") : drawing.rindex("</svg>")])
        return f'{drawing}<g class="spots" fill-opacity="0">\n{"".join(map(self._tooltip, spots))}</g>\n</svg>\n'

    _repr_svg_ = svg

    def save(self, path: PathLike) -> Path:
        """Write SVG, PNG or PDF, by the file's ending."""
        ending = check_format(path)
        if ending == "svg":
            return write_file(path, self.svg())
        stream = io.BytesIO()
        with self._drawn() as (figure, _):
            figure.savefig(stream, format=ending, metadata=_UNDATED[ending])
        return write_file(path, stream.getvalue())

    @contextmanager
    def _drawn(self) -> Iterator[tuple[Figure, list[Spot]]]:
        # The salt makes the ids of clip paths and markers the same on every run, and different in every figure.
        with matplotlib.style.context(["default", STYLE | {"svg.hashsalt": self.name}]):
            figure = Figure(self.size, dpi=_DPI, layout="constrained")
            yield figure, list(self.draw(figure))

    def _tooltip(self, spot: Spot) -> str:
        x, y = spot.axes.transData.transform((spot.x, spot.y))
        text = escape("\n".join(map(printable, spot.text.split("\n"))))
        top = self.size[1] * _POINTS_PER_INCH
        return f'<circle cx="{x:.1f}" cy="{top - y:.1f}" r="{spot.radius:.1f}"><title>{text}</title></circle>\n'
