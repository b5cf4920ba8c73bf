"""Any CSV, TSV, text export or workbook, as rows of text."""

import csv
import io
import math
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from designer import limits
from designer.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le"]
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,7})(\d{1,10})"[^<>/]{0,99}>\s*<[^/]')
_SEPARATORS = "\t;,|"
_NUMBER_LIKE = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?%?", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """Stripped cells; ``rows[i]`` is row i + 1 as a spreadsheet shows it, and rows may differ in length."""

    source: str
    name: str
    rows: list[list[str]]


def read_bytes(path: PathLike) -> bytes:
    """Read a user's file, refusing one that is missing, too large, or an archive that unpacks too large."""
    try:
        limits.FILE_BYTES.check(Path(path).stat().st_size, path)
        with Path(path).open("rb") as stream:
            data = stream.read(limits.FILE_BYTES.most + 1)
        limits.FILE_BYTES.check(len(data), path)
        if data.startswith(_ZIP):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            limits.UNPACKED_BYTES.check(unpacked, path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path} is damaged or cut short. Save or copy it again.") from None
    return data


def decode(data: bytes, source: object) -> str:
    """Turn a file's bytes into text."""
    from charset_normalizer import from_bytes

    # A table is too unlike prose for the library's own ranking, which can prefer cp1252 to valid UTF-8.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: ("\0" in str(match)[:9], _ENCODINGS.index(match.encoding)), default=None)
    if match is None:
        raise InputError(f"{source} is not text or a workbook. Save it as CSV (UTF-8) or xlsx.")
    return unicodedata.normalize("NFC", str(match).removeprefix("\ufeff"))


def read_sheets(path: PathLike) -> list[Sheet]:
    """Read every sheet of a workbook, or a text file as one sheet."""
    return parse_sheets(read_bytes(path), str(path))


def parse_sheets(data: bytes, source: str) -> list[Sheet]:
    """Split a file's bytes into sheets; ``source`` names it in messages."""
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _workbook(data, source)
    text = decode(data, source)
    try:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:100_000], candidate))
        lines = max(text.count("\n"), text.count("\r"))
        # A row costs about as much memory as six cells.
        limits.CELLS.check(max(text.count(separator) + lines, 6 * lines), source)
        rows = [list(map(str.strip, row)) for row in _rows(text + "\n\n", separator)]
    except csv.Error as error:
        raise InputError(f"{source} cannot be split into cells ({error}). Look for an unclosed quote.") from None
    if rows.pop():
        raise InputError(f"{source}, row {len(rows) + 1} opens a quote that is never closed. Close or delete it.")
    limits.CELLS.check(sum(map(any, rows)) * max(map(len, rows)), source)
    return [Sheet(source, "", rows)]


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t")


def _fit(text: str, separator: str) -> tuple[int, int]:
    """Score a separator. The right one leaves numbers whole, which tells decimal commas from separating ones."""
    split = [row for row in islice(_rows(text, separator), 500) if len(row) > 1]
    return sum(len(cell) for row in split for cell in row if _NUMBER_LIKE.fullmatch(cell.strip())), len(split)


def _workbook(data: bytes, source: str) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    sheets, cells = [], 0
    try:
        if data.startswith(_ZIP):
            _check_extents(zipfile.ZipFile(io.BytesIO(data)), source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            limits.CELLS.check(cells := cells + (last_row + 1) * (last_column + 1), source)
            rows = [[cell_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
            sheets.append(Sheet(source, name, rows))
    except BaseException as error:
        # A damaged xls file can make calamine panic, and that exception has no importable class.
        if not isinstance(error, (CalamineError, *_ZIP_ERRORS)) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{source} cannot be read as a workbook ({error}). Save it as xlsx or CSV.") from None
    if not sheets:
        raise InputError(f"{source} has no sheets. Check that it is the right file.")
    return sheets


def _check_extents(archive: zipfile.ZipFile, source: str) -> None:
    """Refuse a sheet with a stray far-away cell before calamine allocates the whole rectangle up to it.

    Unpacking every member also finds one that is larger than it claims to be.
    """
    for member in archive.infolist():
        filled, last_row, last_column = 0, 0, b""
        with archive.open(member) as stream:
            while chunk := stream.read(1 << 22):
                if found := _FILLED_CELL.findall(chunk):
                    columns, rows = map(set, zip(*found, strict=True))
                    last_column = max(last_column, *columns, key=lambda letters: (len(letters), letters))
                    last_row = max(last_row, *map(int, rows))
                    filled += len(found)
        extent = last_row * reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, last_column, 0)
        if extent > max(1_000_000, 20 * filled):
            raise InputError(
                f"{source} has a nearly empty sheet that reaches to row {last_row:,} and column "
                f"{last_column.decode()}. Delete the stray cells far from the data."
            )


def cell_text(value: object) -> str:
    """Write a typed cell as text that reads back as the same value."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return str(value).strip()
