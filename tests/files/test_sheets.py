import io
import unicodedata
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer import limits
from designer.errors import InputError
from designer.files.output import xlsx_bytes
from designer.files.sheets import decode, parse_sheets, read_sheets


def workbook(**cells):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, value in cells.items():
        book.active[name] = value
    book.save(stream)
    return stream.getvalue()


@settings(max_examples=150)
@given(st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff"), max_size=12))
def test_valid_utf8_is_always_read_as_utf8(name):
    text = f"community,od\n{name},1\n"
    assert decode(text.encode(), "t") == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["µL at 37 °C", "Köln", "plain"])
def test_encodings_and_line_ends(encoding, ending, name):
    data = ending.join([f"well;{name}", "A1;0,5", "A2;1,25"]).encode(encoding)
    rows = parse_sheets(data, "t")[0].rows
    assert [row for row in rows if row] == [["well", name], ["A1", "0,5"], ["A2", "1,25"]]


def test_an_unclosed_quote_does_not_swallow_the_rows_below():
    with pytest.raises(InputError, match="row 2 opens a quote"):
        parse_sheets(b'community,od,notes\nA,1,"cloudy\nB,2,\n', "t")


def test_a_stray_far_cell_is_refused_by_its_place():
    with pytest.raises(InputError, match="row 1,000,000 and column AZ"):
        parse_sheets(workbook(A1="community", AZ1000000="x"), "t")


def test_a_zip_bomb_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.Limit(100_000, "bytes once unpacked", ""))
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 200_000)
    with pytest.raises(InputError, match="200,000 bytes once unpacked"):
        read_sheets(tmp_path / "bomb.xlsx")


def test_one_wide_row_over_many_short_ones_is_refused_before_padding():
    with pytest.raises(InputError, match="cells is past the limit"):
        parse_sheets(b"a," * 10_000 + b"\n" + b"1\n" * 5_000, "t")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nothing\.csv cannot be read"):
        read_sheets(tmp_path / "nothing.csv")


BOOK = xlsx_bytes({"one": [["community", "od"], ["A+B", 0.25]]})


@given(st.integers(4, len(BOOK) - 1), st.integers(1, 255))
def test_a_damaged_workbook_is_refused_or_unchanged(place, bits):
    damaged = BOOK[:place] + bytes([BOOK[place] ^ bits]) + BOOK[place + 1 :]
    try:
        rows = parse_sheets(damaged, "t")[0].rows
    except InputError as error:
        assert str(error).startswith("t ")
    else:
        assert rows == [["community", "od"], ["A+B", "0.25"]]
