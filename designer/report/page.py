"""A report: an answer, then parts made of text, tables and figures, as one HTML file that needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from designer.errors import InputError, number
from designer.files.output import frame_rows, write_file
from designer.files.sheets import PathLike
from designer.progress import track
from designer.report.chart import PAGE_WIDTH, Chart
from designer.report.words import command, slug
from designer.version import __version__


@dataclass(frozen=True)
class Table:
    """A titled table; an empty one is not shown."""

    title: str
    frame: pd.DataFrame


class Card(NamedTuple):
    """A box under the headline: a question, its short answer, the reasons, and any ``designer`` command to run."""

    question: str
    answer: str
    details: list[str]
    command: Sequence[str | Path] = ()


Block: TypeAlias = str | list[str] | Table | Chart
"""A paragraph, a list of sentences, a table or a figure."""


class Part(NamedTuple):
    """A section of the page; one without blocks is not shown."""

    title: str
    blocks: Sequence[Block]


def check_page(path: PathLike) -> None:
    """Refuse a file name under which a browser would not open the page."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is a web page, so end its name in .html. For a PDF, print the page.")


@dataclass(frozen=True, repr=False)
class Report:
    """A page. Nothing is drawn until it or one of its `figures` is saved or shown.

    ``off_page`` holds figures for which the page has no room.
    """

    title: str
    subtitle: str
    headline: str
    cards: list[Card]
    parts: list[Part]
    off_page: list[Chart] = field(default_factory=list)

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"{card.question}: {card.answer}." for card in self.cards)])

    def _repr_html_(self) -> str:
        # In a frame, so that the page's style does not change the notebook's.
        return f'<iframe srcdoc="{escape(self.html())}" style="width: 100%; height: 50em; border: 0"></iframe>'

    @property
    def _charts(self) -> list[Chart]:
        return [block for part in self.parts for block in part.blocks if isinstance(block, Chart)]

    @property
    def figures(self) -> dict[str, Chart]:
        """Every figure, by the stem of its file's name."""
        named: dict[str, Chart] = {}
        for place, chart in enumerate(self._charts + self.off_page, 1):
            name = slug(chart.name)
            named[f"{name}-{place}" if name in named else name] = chart
        return named

    def html(self) -> str:
        """Return the page."""
        drawings = {chart: chart.svg() for chart in track(self._charts, "Drawing")}
        pages = Environment(
            loader=PackageLoader(__package__, "templates"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        pages.filters |= {"number": number, "slug": slug, "rows": frame_rows, "command": command}
        pages.tests |= {"chart": lambda block: isinstance(block, Chart), "table": lambda one: isinstance(one, Table)}
        return pages.get_template("page.html").render(
            report=self, drawings=drawings, page_width=PAGE_WIDTH, version=__version__
        )

    def save(self, path: PathLike) -> Path:
        """Write the page."""
        check_page(path)
        return write_file(path, self.html())

    def save_figures(self, folder: PathLike, format: str = "svg") -> list[Path]:
        """Write every figure into a folder, as ``svg``, ``png`` or ``pdf``."""
        return [chart.save(Path(folder, f"{name}.{format}")) for name, chart in track(self.figures.items(), "Saving")]
