"""Results that show themselves, in a notebook and as text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, TypeAlias, Union

from designer.errors import number

if TYPE_CHECKING:
    import pandas as pd

Section: TypeAlias = tuple[str, Union["pd.DataFrame", list[str]]]
"""A title, over a table or sentences."""


def table_of(rows: Sequence[Mapping[str, object]]) -> Union["pd.DataFrame", list[str]]:
    """Make a section's table from rows; without any, pandas is not imported."""
    if not rows:
        return []
    import pandas as pd

    return pd.DataFrame(rows)


class Readable(ABC):
    """A result made of titled sections. The command line prints the same ones."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """Return what a reader should see first; empty sections are not shown."""

    def __repr__(self) -> str:
        parts = []
        for title, body in self.sections():
            if isinstance(body, list):
                text = "\n".join(body)
            else:
                text = body.to_string(index=False, na_rep="", float_format=number)
            if len(body):
                parts.append(f"{title}\n{text}")
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        html = []
        for title, body in self.sections():
            if len(body):
                html.append(f"<h4>{escape(title)}</h4>")
                if isinstance(body, list):
                    html += [f"<p>{escape(sentence)}</p>" for sentence in body]
                else:
                    html.append(body.to_html(index=False, na_rep="", float_format=number))
        return "\n".join(html)
