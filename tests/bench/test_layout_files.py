"""layout.csv, users' plate maps and stocks tables, as people save them."""

import contextlib
import csv
import io
import math
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.data.doses import Stock
from designer.data.pool import Pool
from designer.errors import InputError, Notice
from designer.files.layouts import layout_text, read_layout
from designer.files.output import write_file, xlsx_bytes
from designer.files.plate_maps import read_plate_map
from designer.files.stocks import read_stocks

POOL = Pool(("Ec", "Bt", "NA"))
NONE = POOL.communities([])


@pytest.fixture
def saved(tmp_path):
    return lambda content: write_file(tmp_path / "file.csv", content)


def held(layout):
    return {well: (role, name) for well, role, name in zip(layout.wells, layout.roles, layout.names, strict=True)}


def test_layout_round_trip(first_round, saved):
    (layout,) = first_round(["1", "2", "3", 'a "b"', "β"], size=384)
    layout = replace(layout, extras={"od": [-0.125, math.nan] * 192, "why": ["=best, so far", ""] * 192})
    back = read_layout(saved(layout_text(layout)), layout.pool, 384)
    assert held(back) == held(layout)
    assert back.extras["od"][0] == -0.125
    assert layout_text(back) == layout_text(layout)


def test_layout_saved_again_by_a_spreadsheet(first_round, saved):
    (layout,) = first_round()
    rows = [
        [well[0].lower() + well[1:].zfill(2), role.title(), name, "0,5", ""]
        for well, (role, name) in held(layout).items()
    ]
    rows = [["Plate 1"], [], ["Well", "Role", "Community ", "od", ""], *reversed(rows), [""] * 5]
    stream = io.StringIO()
    csv.writer(stream, delimiter=";").writerows(rows)
    for content in (stream.getvalue().encode("utf-16"), xlsx_bytes({"Sheet": rows})):
        back = read_layout(saved(content), layout.pool, 96)
        assert (back.wells, held(back), back.extras["od"][0]) == (layout.wells, held(layout), 0.5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A1,new,Ec\nA01,new,Bt", "A1 is listed more than once"),
        ("I1,new,Ec", "no well I1"),
        ("A1,nwe,Ec", "row 2.*Did you mean 'new'"),
        ("A1,new,Ec+Bx", "row 2: 'Bx'"),
        ("A1,blank,Ec", "A1 has the role 'blank' and holds Ec"),
        ("A1,new,Ec\nA2,new,", "A2 has the role 'new' and holds no strain"),
        ("A1,new,Ec+Bt\nA2,new,Bt+Ec", "A1 and A2 are both 'new'"),
        ("", "No well holds"),
    ],
)
def test_a_damaged_layout_is_refused(saved, rows, message):
    with pytest.raises(InputError, match=f"file.csv.*{message}"):
        read_layout(saved("well,role,community\n" + rows), POOL, 96)


def test_mixes_are_dropped_once_a_well_is_edited(multichannel_plate, saved):
    layout = multichannel_plate()
    assert read_layout(saved(layout_text(layout)), layout.pool, 96, layout.mixes).mixes == layout.mixes
    header, _, *rest = layout_text(layout).splitlines(keepends=True)
    with pytest.warns(Notice, match="A1 no longer"):
        assert read_layout(saved(header + "A1,blank,\n" + "".join(rest)), layout.pool, 96, layout.mixes).mixes is None


@pytest.mark.parametrize(
    "text",
    [
        ",2,3,4\nB,Bt+Ec,,NA\nD,Blank,ec + bt,Bt\nE,Ec",
        "My plate;;;;\n\n;;02;03;04\n;b;Bt+Ec;-;NA\n\n;d;medium;Ec+Bt;Bt\n;e;Ec;;\n\nPipetted on Monday",
        "role,2,3,4\nB,x,,x\n,,,\ncommunity,2,3,4\nB,Bt+Ec,,NA\nD,blank,Ec+Bt,Bt\nE,Ec,,",
        "well,community,role\nB2,Bt+Ec,\nB4,NA,\nB3,,\nD2,,blank\nD3,Ec+Bt,\nD4,Bt,\nE2,Ec,",
    ],
)
def test_a_users_plate_map(saved, text):
    layout = read_plate_map(saved(text), POOL, 96, POOL.communities(["Bt", "Ec"]), POOL.communities(["Ec"]))
    assert layout.size == 96
    assert held(layout) == {
        "B2": ("new", "Ec+Bt"),
        "B4": ("new", "NA"),
        "D2": ("blank", ""),
        "D3": ("replicate", "Ec+Bt"),
        "D4": ("replicate", "Bt"),
        "E2": ("reference", "Ec"),
    }


def test_a_map_as_a_dataframe():
    grid = pd.DataFrame([["Ec", None], ["blank", "Bt"]], index=["A", "B"], columns=[1, 2])
    wells = pd.DataFrame({"well": ["A1", "B1", "B2"], "community": ["Ec", "blank", "Bt"]})
    for frame in (grid, wells):
        assert read_plate_map(frame, POOL, 96, NONE, NONE).wells == ("A1", "B1", "B2")


def test_strains_named_like_column_numbers(saved):
    pool = Pool(("1", "2"))
    layout = read_plate_map(saved(",1,2\nA,1,2\nB,2,1+2"), pool, 96, *[pool.communities([])] * 2)
    assert dict(zip(layout.wells, layout.names, strict=True)) == {"A1": "1", "A2": "2", "B1": "2", "B2": "1+2"}


def test_a_map_written_by_r(shared_data):
    path = shared_data / "readers" / "platemap_grid_strains.csv"
    pool = Pool(tuple(sorted(set(pd.read_csv(path, index_col=0).stack().dropna()) - {"Blank"})))
    layout = read_plate_map(path, pool, 384, *[pool.communities([])] * 2)
    assert (layout.size, layout.summary) == (96, "10 new, 40 replicate, 5 blank")
    assert held(layout)["G9"] == ("replicate", "125CGE")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",1,2\nA,Ec,Bx", "row 2, well A2: 'Bx'"),
        (",1,2\nA,Ec,Bt,Ec", "row 2 has a cell with no row letter or no column number"),
        (",1,2\nA,Ec,Bt\n,Ec,", "row 3 has a cell with no row letter"),
        (",1,2\nA,Ec,Bt\nA,Bt,", "A1 is listed twice"),
        (",1,2\nA,Ec,Bt\n\n,1,2\nA,Bt,Ec", "2 grids"),
        (",1,2\nK,Ec,Bt", "no well K1"),
        ("Ec,Bt\nBt,Ec", "no plate map"),
    ],
)
def test_an_unclear_map_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_plate_map(saved(text), POOL, 96, NONE, NONE)


def test_stocks(saved):
    text = "Monday\nStrain;OD600;Volume (µL);notes\nec;0,5;900;\nNA;1,25;;old\n"
    assert read_stocks(saved(text.encode("cp1252")), POOL) == {"Ec": Stock(od=0.5, volume=900), "NA": Stock(od=1.25)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("strain,od\nEc,0", "row 2: Ec needs an OD"),
        ("strain,od\nEc,n.d.", "row 2: Ec needs an OD"),
        ("strain,od\nEc,1\nec,2", "row 3: Ec is listed twice"),
        ("strain,od\nEx,1", "row 2: 'Ex'"),
        ("strain,od,volume (mL)\nEc,1,2", "in µL"),
        ("strain,od,volume\nEc,1,-2", "row 2: volume"),
        ("strain,density\nEc,1", "one called 'od'"),
    ],
)
def test_bad_stocks_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_stocks(saved(text), POOL)


CELLS = ["", "1", "2", "3", "0", "99", "A", "Z", "A1", "Ec", "+", "well", "role", "community", "new", "strain", "od"]


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=4),
    st.sampled_from(["", ",1,2", "well,role,community", "strain,od"]),
)
def test_any_table_is_read_or_refused(tmp_path_factory, rows, header):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_text("\n".join([header, *map(",".join, rows)]))
    with contextlib.suppress(InputError):
        assert read_plate_map(path, POOL, 96, NONE, NONE).communities.any()
    with contextlib.suppress(InputError):
        assert read_layout(path, POOL, 96).communities.any()
    with contextlib.suppress(InputError):
        assert read_stocks(path, POOL)
