"""Writing files: whole or not at all, never over an input, and with text that stays text."""

import csv
import io
import math
import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from designer.data.pool import FORMULA_STARTS
from designer.errors import DesignerError, InputError
from designer.files.sheets import PathLike, cell_text

if TYPE_CHECKING:
    import pandas as pd


def protect_inputs(out: PathLike, *inputs: object) -> None:
    """Refuse to write ``out`` when it is one of ``inputs``; whatever is not an existing path is ignored."""
    for given in inputs:
        if isinstance(given, str | os.PathLike) and Path(given).exists() and Path(out).exists():  # noqa: SIM102
            if Path(given).samefile(out):
                raise InputError(f"{out} is an input of this command, and would be lost. Choose another output file.")


def write_file(path: PathLike, content: str | bytes) -> Path:
    """Write a file (text as UTF-8) so that a crash or a full disk leaves the old one untouched."""
    target = Path(path)
    draft = target.parent / f".{target.name}.{secrets.token_hex(4)}.tmp"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(target, error) from None
    return target


def cannot_write(path: PathLike, error: OSError) -> DesignerError:
    """Describe a failed write."""
    return DesignerError(
        f"{path} cannot be written: {error.strerror}. Check the folder's permissions and free space, "
        "and close the file in other programs."
    )


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _cell(value: object) -> str:
    if isinstance(value, str):
        return "'" + value if value.lstrip().startswith(FORMULA_STARTS) else value
    return "" if _is_missing(value) else cell_text(value)


def csv_text(rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    """Format rows as CSV. Text that a spreadsheet would run gets a leading apostrophe."""
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return stream.getvalue()


def xlsx_bytes(sheets: Mapping[str, Iterable[Iterable[object]]]) -> bytes:
    """Format named sheets of rows as a workbook, in which text is never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.writer.excel import ExcelWriter

    def typed(sheet: Any, value: object) -> object:
        if not isinstance(value, str):
            return None if _is_missing(value) else value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"
        return cell

    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([typed(sheet, value) for value in row])
    # With the time of writing left out, the same sheets give the same bytes.
    book.properties.created = book.properties.modified = datetime(*ZipInfo().date_time)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, ZipFile(dated, "w")).save()
    with ZipFile(dated) as source, ZipFile(undated, "w") as target:
        for member in source.namelist():
            target.writestr(ZipInfo(member), source.read(member), ZIP_DEFLATED)
    return undated.getvalue()


def column_rows(columns: Mapping[str, Sequence[object]]) -> list[Sequence[object]]:
    """Return the header and rows of a table that is given by column."""
    return [list(columns), *zip(*columns.values(), strict=True)]


def frame_rows(frame: "pd.DataFrame") -> list[Sequence[object]]:
    """Return a DataFrame's header and rows, without its index."""
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def write_table(path: PathLike, frame: "pd.DataFrame") -> Path:
    """Write a DataFrame as xlsx, TSV or CSV, by the file's ending."""
    return write_rows(path, frame_rows(frame))


def write_rows(path: PathLike, rows: Iterable[Iterable[object]]) -> Path:
    """Write rows as xlsx, TSV or CSV, by the file's ending."""
    ending = Path(path).suffix.lower()
    if ending == ".xlsx":
        return write_file(path, xlsx_bytes({"Sheet1": rows}))
    return write_file(path, csv_text(rows, "\t" if ending == ".tsv" else ","))
