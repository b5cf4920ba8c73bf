import datetime
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.bench.readings.instrument import instrument_values, read_instrument
from designer.bench.readings.kinetics import reduce_reads
from designer.bench.readings.options import ReadOptions
from designer.data.plates import SHAPES, plate_wells
from designer.errors import InputError, Notice
from designer.files.output import csv_text, xlsx_bytes


def values(path, **options):
    return instrument_values(path, ReadOptions(**options))


@pytest.mark.parametrize(
    ("name", "grid", "count", "checks"),
    [
        ("gen5_kinetic_od600.csv", None, 96, {"B2": 0.518}),
        ("gen5_endpoint_562_full_export.txt", "562", 96, {"A1": 0.091, "B12": 0.425}),
        ("softmax_endpoint_450.txt", None, 96, {"A1": 1.3864, "H12": -0.0869}),
        ("softmax_utf16_partial_plate.txt", "260", 24, {"D4": 0.000733}),
        ("echo525_transfer_report.csv", None, 4, {"A1": 100, "A2": 0, "B1": 100, "B2": 0}),
        ("bmg_mars_endpoint_450.csv", None, 96, {"A1": 0.073, "H12": 0.207}),
        ("tecan_magellan_endpoint_595.xlsx", None, 96, {"A1": 0.1462, "B1": 0.2118}),
        ("tecan_icontrol_endpoint_od600.xlsx", None, 96, {"A1": 0.0932, "F4": 0.6598}),
    ],
)
def test_real_exports(shared_data, name, grid, count, checks):
    found = values(shared_data / "readers" / name, grid=grid)
    assert len(found) == count
    assert {well: found[well] for well in checks} == pytest.approx(checks, abs=1e-6)


def lettered(plate, corner="", label=()):
    return [[corner, *range(1, plate.shape[1] + 1)], *([chr(65 + r), *row, *label] for r, row in enumerate(plate))]


def softmax(form, kind, body, wavelengths="600"):
    head = ["Plate:", "P", 1.3, form, kind, "Absorbance", "Raw", "FALSE", 1, *[""] * 5]
    return [["##BLOCKS= 1"], [*head, len(wavelengths.split()), wavelengths], *body, [], ["~End"]]


def softmax_block(plate, time=""):
    return [[time, 37, *plate[0]], *(["", "", *row] for row in plate[1:]), []]


def shapes(plate):
    """The same plate in each shape, after an earlier read of half its values where the shape is kinetic."""
    wells, flat, columns = plate_wells(plate.size), plate.ravel(), range(1, plate.shape[1] + 1)
    pairs, half = list(zip(wells, flat, strict=True)), plate.size // 2
    return {
        "gen5": [["Results"], *lettered(plate, label=["600"])],
        "i-control": [["Label: OD"], ["Flashes", 10], *lettered(plate, "<>"), [], ["End Time:", "10:00"]],
        "r": [list(columns), *lettered(plate)[1:]],
        "magellan": [["Raw", "Well positions"], *([value, well] for well, value in pairs[::-1]), ["Date: today"]],
        "spark": [["<>", "Value", "Time [ms]"], *([well, value, 80] for well, value in pairs)],
        "bmg table": [["Well Row", "Well Col", "Content", "Raw"], *([w[0], w[1:], "Sample X", v] for w, v in pairs)],
        "bmg kinetic": [
            ["Well", "Content", "Raw", "Raw"],
            ["", "Time", "0 h", "1 h 30 min"],
            *([f"{well[0]}{well[1:]:0>2}", "Sample X", value / 2, value] for well, value in pairs),
        ],
        "gen5 kinetic": [
            row
            for part in (slice(half), slice(half, None))
            for row in (
                ["Time", "T° 600", *wells[part]],
                ["23:00:00", 37, *flat[part] / 2],
                ["24:30:00", 37, *flat[part]],
                ["0:00:00"],
                [],
            )
        ],
        "i-control kinetic": [
            ["Cycle Nr.", 1, 2],
            ["Time [s]", 0, 5400],
            ["Temp. [°C]", 37, 37],
            *([well, value / 2, value] for well, value in pairs),
        ],
        "long kinetic": [
            ["well", "time (min)", "od"],
            *([w, t, v / d] for w, v in pairs for t, d in ((0, 2), (90, 1))),
        ],
        "softmax": softmax("PlateFormat", "Endpoint", [["", "Temperature", *columns], *softmax_block(plate)]),
        "softmax kinetic": softmax(
            "PlateFormat",
            "Kinetic",
            [["Time", "Temperature", *columns], *softmax_block(plate / 2, "0:00"), *softmax_block(plate, "1:30:00")],
        ),
        "softmax columns kinetic": softmax(
            "TimeFormat",
            "Kinetic",
            [["Time", "Temperature", *wells], ["23:00:00", 37, *flat / 2], ["1.00:30:00", 37, *flat]],
        ),
    }


@pytest.mark.parametrize("shape", shapes(np.ones((4, 6))))
@settings(max_examples=6)
@given(st.sampled_from(list(SHAPES)), st.sampled_from(",;\t"), st.integers(0, 2), st.integers(0, 3), st.integers(0, 99))
def test_every_shape_anywhere_on_a_sheet(saved, shape, size, separator, left, top, seed):
    plate = np.random.default_rng(seed).uniform(0.01, 2, SHAPES[size]).round(4)
    rows = [["A title"]] * top + [[""] * left + row for row in shapes(plate)[shape]]
    text = csv_text(rows, separator)
    path = saved(text.replace("0.", "0,").replace("1.", "1,") if separator == ";" and "softmax" not in shape else text)
    assert values(path) == dict(zip(plate_wells(size), plate.ravel(), strict=True))
    if "kinetic" in shape:
        assert list(values(path, reduce="area").values()) == pytest.approx(plate.ravel() * 0.75 * 1.5)


PLATE = np.arange(24).reshape(4, 6) / 8
INTERLEAVED = [lettered(PLATE)[0]] + [
    line for r, row in enumerate(PLATE) for line in ([chr(65 + r), *row, "450"], ["", *row + 1, "600"])
]
BESIDE = [[*a, "", *b] for a, b in zip(lettered(PLATE, "OD 450"), lettered(PLATE + 1, "OD 600"), strict=True)]
SOFTMAX_BESIDE = softmax(
    "PlateFormat",
    "Endpoint",
    [["", "Temperature", *range(1, 7), "", *range(1, 7)], *softmax_block([[*row, "", *row + 1] for row in PLATE])],
    "450 600",
)


@pytest.mark.parametrize(
    "content",
    [
        csv_text([["450"], *lettered(PLATE), [], ["600"], *lettered(PLATE + 1)]),
        csv_text(INTERLEAVED),
        csv_text(BESIDE),
        csv_text(SOFTMAX_BESIDE),
        xlsx_bytes({"450": lettered(PLATE), "600": lettered(PLATE + 1)}),
        "Well,450,600\nA1,0,1\nA2,0.125,1.125\n",
    ],
    ids=["stacked", "interleaved", "beside", "softmax", "sheets", "list"],
)
def test_several_grids_are_listed_and_one_must_be_chosen(saved, content):
    with pytest.raises(InputError, match=r"(?s)2 grids.*--grid.*450.*600"):
        values(saved(content))
    assert values(saved(content), grid="600")["A2"] == 1.125


def test_overflow_is_nan_and_unread_wells_are_absent(saved):
    with pytest.warns(Notice, match="well A2: 'OVRFLW'"):
        found = values(saved(",1,2,3\nA,0.5,OVRFLW,\nB,0\n"))
    assert found == pytest.approx({"A1": 0.5, "A2": math.nan, "B1": 0}, nan_ok=True)


@pytest.mark.parametrize("reduction", ["maximum", "area"])
def test_a_run_that_overflowed_has_no_maximum_or_area(saved, reduction):
    found = values(saved("Time,A1,A2\n0:00,1,1\n1:00,OVER,2\n2:00,3,3\n"), reduce=reduction)
    assert math.isnan(found["A1"]) and found["A2"] == {"maximum": 3, "area": 4}[reduction]


def test_blanks_are_subtracted_read_by_read_and_one_grown_blank_does_not_count(saved):
    path = saved("Time,A1,B1,B2,B3\n0:00,5,1,1,1\n1:00,6,3,3,9\n")
    assert values(path, blanks=["b01", "B2", "B3"], reduce="maximum")["A1"] == 4


def test_a_workbooks_times_pass_24_hours(saved):
    times = [datetime.timedelta(hours=23), datetime.timedelta(hours=25)]
    path = saved(xlsx_bytes({"s": [["Time", "A1", "A2"], *([time, 1, 2] for time in times)]}))
    assert values(path, reduce="area") == pytest.approx({"A1": 2, "A2": 4})


@pytest.mark.parametrize("minutes", [2, 15])
def test_growth_rate_of_noisy_logistic_curves(minutes):
    rates, hours = np.array([0, 0.3, 0.6, 1.2]), np.arange(0, 30, minutes / 60)
    curves = 1 / (1 + 499 * np.exp(-hours[:, None] * rates))
    found = reduce_reads(hours, curves + np.random.default_rng(0).normal(0, 0.001, curves.shape), "growth-rate")
    assert found == pytest.approx(rates, rel=0.2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",1,2,3\nA,0,5,0,6,0,7\nB,0,1,0,2,0,3\n", "row 2 has more values"),
        (",1,2\nA,1,2\nA,3,4\n", "A1, A2 more than once"),
        (",1,2\nA,1,2\nB,3,o.4\n", "well B2: 'o.4' is not a number"),
        (",24,25\nA,1,2\nB,3,4\n", "'A25' is not a well"),
        ("Well,OD\nA1,1\nA2,2\nA33,3\n", "row 4: 'A33' is not a well"),
        ("Time,A1,A2\n23:00:00,1,1\n1:00:00,2,2\n", "do not increase"),
        ("Time,A1,A2\n0:00:00,1,1\nlater,2,2\n", "row 3: 'later' is not a time"),
        (csv_text([*SOFTMAX_BESIDE[:5], [], *SOFTMAX_BESIDE[5:]]), "does not have 4 rows"),
        (csv_text(SOFTMAX_BESIDE[:5]), "cut short"),
        (",1,2\nA,Ec,Bt\nB,Ec,Lp\n", "no readings"),
    ],
)
def test_what_could_be_misread_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        values(saved(content))


@settings(max_examples=200)
@given(st.data())
def test_a_mangled_export_is_refused_or_gives_only_its_own_numbers(saved, data):
    rows = [list(row) for row in data.draw(st.sampled_from(list(shapes(PLATE).values())))]
    junk = st.sampled_from(["", "A", "A1", "Time", "1", "2", "0:00", "OVER", "~End", "Plate:", "Well", "Count"])
    for _ in range(data.draw(st.integers(1, 3))):
        row = rows[data.draw(st.integers(0, min(len(rows) - 1, 8)))]
        start = data.draw(st.integers(0, 7))
        row[start : start + data.draw(st.sampled_from([0, 1, 99]))] = data.draw(st.lists(junk, max_size=2))
    try:
        found = values(saved(csv_text(rows)))
    except InputError as error:
        assert "file.csv" in str(error)
    else:
        written = {1, 2, *(cell for row in rows for cell in row), *range(7)}
        assert all(math.isnan(value) or value in written for value in found.values())


def test_a_dataframe_grid():
    frame = read_instrument(pd.DataFrame(PLATE, index=list("ABCD"), columns=range(1, 7)))
    assert frame.to_dict("list") == {"well": plate_wells(24), "value": list(PLATE.ravel())}


def test_the_command(cli, saved, tmp_path):
    path = saved(",1,2\nA,0.5,OVRFLW\nB,0.25,1\n")
    table = "well,value\nA1,0.25\nA2,\nB1,0\nB2,0.75\n"
    assert cli("read", path, "--blanks", "B1").out == table
    assert "--function" in cli("read", path, "--blanks", "B1", "--out", "od.csv").err
    assert (tmp_path / "od.csv").read_text("utf-8") == table
    assert cli("read", path, "--json").json[1] == {"well": "A2", "value": None}
    assert "would be lost" in cli("read", path, "--out", path, code=2).err
    assert "read once" in cli("read", path, "--reduce", "area", code=2).err
