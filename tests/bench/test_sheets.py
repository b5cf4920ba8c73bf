"""The exports that people and other software read, each read back and compared with the plan."""

import csv
import html
import io
import re
import tomllib
from collections import Counter, defaultdict

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.bench.dosing import dose_plate
from designer.contracts.registry import create
from designer.data.doses import Stock
from designer.files.plate_maps import read_plate_map

AWKWARD = ["<script>alert(1)</script>", 'B. "theta"', "β\\7 😀", "medium", "blank", "id"]


@pytest.fixture(scope="module", params=[(AWKWARD, 96), (2, 24), (100, 48), (12, 384)], ids=str)
def plate(request, first_round):
    strains, size = request.param
    return dose_plate(first_round(strains, size=size, reserved=["A2"])[0], number=7)


def export(name, plate):
    return create("exporter", name).export(plate)


def planned(plate):
    """Map each well and strain (None for medium) to its volume."""
    volumes = {(well, None): volume for well, volume in zip(plate.layout.wells, plate.medium, strict=True)}
    for well, name, row in zip(plate.layout.wells, plate.layout.names, plate.volumes, strict=True):
        volumes |= {(well, strain): row[plate.layout.pool.index(strain)] for strain in filter(None, name.split("+"))}
    return {key: volume for key, volume in volumes.items() if volume}


def volumes_in(wells):
    return {
        (well, None if column == "medium_ul" else column[3:]): float(value)
        for well, values in wells.items()
        for column, value in values.items()
        if (column == "medium_ul" or column.startswith("ul_")) and float(value)
    }


def test_plater(plate, tmp_path):
    text = export("plater", plate)
    rows = list(csv.reader(io.StringIO(text)))
    height = rows.index([""] * len(rows[0])) + 1
    assert (len(rows) + 1) % height == 0
    wells = defaultdict(dict)
    for top in range(0, len(rows), height):
        (name, *numbers), *lettered = rows[top : top + height - 1]
        assert len(numbers) * len(lettered) == plate.layout.size
        for letter, *cells in lettered:
            for number, cell in zip(numbers, cells, strict=True):
                if cell:
                    wells[letter + number][name] = cell
    assert volumes_in(wells) == planned(plate)
    (tmp_path / "map.csv").write_text(text, "utf-8")
    none = plate.layout.communities[:0]
    back = read_plate_map(tmp_path / "map.csv", plate.layout.pool, 96, none, none)
    assert (back.size, back.wells, back.names) == (plate.layout.size, plate.layout.wells, plate.layout.names)


def test_wellmap(plate):
    found = tomllib.loads(export("wellmap", plate))
    assert volumes_in({well: found["expt"] | own for well, own in found["well"].items()}) == planned(plate)
    assert tuple(own["role"] for own in found["well"].values()) == plate.layout.roles


def test_xlsx(plate):
    book = openpyxl.load_workbook(io.BytesIO(export("xlsx", plate)))
    header, *rows = book["Wells"].values
    assert volumes_in({row[0]: dict(zip(header, row, strict=True)) for row in rows}) == planned(plate)
    (_, *numbers), *lettered = book["Communities"].values
    drawn = {f"{row[0]}{number}": cell for row in lettered for number, cell in zip(numbers, row[1:], strict=True)}
    assert all(drawn[well] == name for well, name in zip(plate.layout.wells, plate.layout.names, strict=True) if name)
    assert drawn["A2"] is None


def test_qiime2(plate):
    types, *samples = csv.DictReader(io.StringIO(export("qiime2", plate)), delimiter="\t")
    assert (types["sample-id"], types["richness"], types["plate"]) == ("#q2:types", "numeric", "categorical")
    assert samples[0]["sample-id"] == "plate07-A01"
    for sample, well, name in zip(samples, plate.layout.wells, plate.layout.names, strict=True):
        assert re.sub(r"plate07-(.)0?", r"\1", sample["sample-id"]) == well
        assert "+".join(key[4:] for key, cell in sample.items() if key[:4] == "has_" and cell == "yes") == name


def test_following_the_bench_sheet_gives_the_plan(plate):
    page, found = export("bench-sheet", plate), {}
    assert "<script" not in page
    assert all(sentence in page for sentence in plate.assumed)
    for caption, table in re.findall(r'liquid">\s*<figcaption>(.*?)</figcaption>(.*?)</table>', page, re.S):
        strain = html.unescape(re.match("<b>(.*)</b>", caption)[1]) if ", OD" in caption else None
        (_, *numbers), *rows = [re.findall("<t[hd][^>]*>(.*?)</t", row) for row in table.split("<tr>")[1:]]
        for letter, *cells in rows:
            for number, cell in zip(numbers, cells, strict=True):
                if cell[:1].isdigit():
                    found[letter + number, strain] = float(cell)
    assert found == planned(plate)


def recipes(page, table):
    rows = page.split(f'id="{table}"')[1].split("</table>")[0].split("<tr>")[1:]
    return {
        re.search("<th>(.*?)</th>", row)[1]: {
            None if liquid == "medium" else liquid: float(volume)
            for liquid, volume in re.findall(r'"tick">(\S+) <b>(.*?)</b>', row)
        }
        for row in rows
    }


@settings(max_examples=20)
@given(st.integers(2, 100), st.sampled_from([24, 48, 96, 384]), st.booleans(), st.integers(0, 99))
def test_following_the_multichannel_sheet_gives_the_plan(multichannel_plate, strains, size, ring, seed):
    layout = multichannel_plate(strains, seed, size=size, outer_ring=ring or size == 24)
    usual = dose_plate(layout).dosing.stock_od
    plate = dose_plate(
        layout, stocks={s: Stock(od=usual / (1 + at % 3 / 8)) for at, s in enumerate(layout.pool.strains)}
    )
    page, found = export("bench-sheet", plate), Counter()
    tubes, singly = recipes(page, "mixes"), recipes(page, "singly")
    steps = sum(map(len, [*tubes.values(), *singly.values()]))
    for kind in ("Row", "Column"):
        text, strokes = page.split(f"Add the {kind.lower()} mixes")[1].split("</table>")[0].split("<table")
        each, lines = float(re.search(r"<b>(\S+) µL", text)[1]), re.findall(r'"tick">\w+ (\w+)', strokes)
        steps += len(lines)
        for name, tube in tubes.items():
            if name.startswith(kind):
                assert sum(tube.values()) >= each * len(lines) + plate.dosing.dead_volume - 1
                assert min(tube.values()) >= 1
                for line in lines:
                    well = name.split()[1] + line if kind == "Row" else line + name.split()[1]
                    found.update({(well, liquid): each * v / sum(tube.values()) for liquid, v in tube.items()})
    found.update({(well, liquid): volume for well, liquids in singly.items() for liquid, volume in liquids.items()})
    assert dict(found) == pytest.approx(planned(plate))
    assert steps == plate.steps
    for strain, needed in plate.needed.items():
        assert needed >= sum(tube.get(strain, 0) for tube in [*tubes.values(), *singly.values()]) + 50 - 1e-6
