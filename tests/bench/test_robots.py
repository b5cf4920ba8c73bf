"""Replays each robot's file, as the robot would read it, and compares every well with the plan."""

import ast
import csv
import io
import os
import re
import subprocess
from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.bench.dosing import dose_plate
from designer.bench.export import export_plate
from designer.contracts.registry import create
from designer.data.doses import Dosing, Stock
from designer.data.layout import Layout
from designer.errors import InputError

ROWS = {24: 4, 48: 6, 96: 8, 384: 16}
AWKWARD = ["medium", 'B. "theta" \'x', "$name {0} \\", "β-7 <b>", "') or exit() #"]
PIPETTES = {
    "p20_single_gen2": (1, 20),
    "p300_single_gen2": (20, 200),
    "flex_1channel_50": (1, 50),
    "flex_1channel_1000": (5, 200),
}


class Bench:
    """Liquids and one tip. It objects to an emptied source, and to a tip that goes from a well to a source."""

    def __init__(self, sources, dead):
        self.left = {(source.labware, source.well): source.fill for source in sources}
        self.strain = {(source.labware, source.well): source.strain for source in sources}
        assert len(self.left) == len(sources)
        self.wells, self.dead, self.touched, self.held = defaultdict(Counter), dead, set(), None

    def aspirate(self, labware, well, volume):
        self.touch(labware, well)
        self.left[labware, well] -= volume
        assert volume > 0
        assert self.left[labware, well] >= self.dead - 1e-6
        self.held = (self.strain[labware, well], volume)

    def touch(self, labware, well):
        self.touched.add((labware, well))
        assert len(self.touched) == 1

    def dispense(self, well, volume):
        strain, held = self.held
        assert held == volume
        self.wells[well][strain] += volume
        self.touched.add(well)
        self.held = None

    def fresh_tip(self):
        assert self.held is None
        self.touched = set()

    def check(self, plate, medium=True):
        planned = {}
        for well, name, volumes, top_up in zip(
            plate.layout.wells, plate.layout.names, plate.volumes, plate.medium, strict=True
        ):
            planned |= {(well, s): volumes[plate.layout.pool.index(s)] for s in filter(None, name.split("+"))}
            planned |= {(well, None): top_up} if medium and top_up else {}
        found = {(well, strain): volume for well, held in self.wells.items() for strain, volume in held.items()}
        assert found.keys() == planned.keys()
        assert max(abs(found[key] - planned[key]) for key in planned) < 1e-6


def replay_echo(text, plate, sources):
    bench = Bench(sources, dead=24)
    assert max(source.fill for source in sources) <= 62
    for row in csv.DictReader(io.StringIO(text)):
        nanolitres = float(row["Transfer Volume"])
        assert nanolitres % 25 == 0
        assert nanolitres <= 5000
        bench.aspirate(row["Source Plate Name"], row["Source Well"], nanolitres / 1000)
        assert bench.held[0] == row["Sample Name"]
        bench.dispense(row["Destination Well"], nanolitres / 1000)
        bench.fresh_tip()
    bench.check(plate, medium=False)


def replay_tecan(data, plate, sources):
    def well(position, rows):
        column, row = divmod(int(position) - 1, rows)
        return f"{chr(65 + row)}{column + 1}"

    bench = Bench(sources, dead=100)
    *lines, last = data.decode("latin-1").split("\r\n")
    assert last == ""
    for line in lines:
        kind, *fields = line.split(";")
        assert len(fields) == (10 if kind in "AD" else 1)
        if kind == "A":
            assert 1 <= float(fields[5]) <= 200
            bench.aspirate(fields[0], well(fields[3], 8), float(fields[5]))
        elif kind == "D":
            assert fields[0] == "Plate"
            bench.dispense(well(fields[3], ROWS[plate.layout.size]), float(fields[5]))
        elif kind == "W":
            bench.fresh_tip()
    bench.check(plate)


class Well(SimpleNamespace):
    max_volume = 1e4

    def top(self, _):
        return self

    def load_liquid(self, liquid, volume):
        assert liquid.split(" at OD ")[0] == (self.bench.strain[self.place] or "medium")
        assert volume == self.bench.left[self.place]


class Labware(SimpleNamespace):
    def __getitem__(self, well):
        return Well(place=(self.label, well), bench=self.bench)

    def wells(self):
        return range(int(self.name.split("_")[1]))


class Pipette(SimpleNamespace):
    used = 0

    def pick_up_tip(self):
        self.used += 1
        assert self.used <= 96 * len(self.tip_racks)

    def reset_tipracks(self):
        assert self.protocol.pauses.pop()
        self.used = 0

    def aspirate(self, volume, well):
        least, most = PIPETTES[self.name]
        assert least <= volume <= most
        self.protocol.bench.aspirate(*well.place, volume)

    def mix(self, _, volume, well):
        least, most = PIPETTES[self.name]
        assert least <= volume <= min(most, self.protocol.bench.left[well.place])
        self.protocol.bench.touch(*well.place)

    def dispense(self, volume, well):
        assert well.place[0] == "Plate"
        self.protocol.bench.dispense(well.place[1], volume)

    def drop_tip(self):
        self.protocol.bench.fresh_tip()

    def blow_out(self, _):
        """Moves no liquid that is counted."""

    configure_for_volume = blow_out


class Protocol:
    """Stands in for the Opentrons API, which is too slow for property tests and checks no volumes."""

    def __init__(self, bench):
        self.bench, self.slots, self.pauses = bench, set(), []
        self.pause, self.load_trash_bin = self.pauses.append, self.slots.add

    def load_labware(self, name, slot, label=None):
        assert slot not in self.slots
        self.slots.add(slot)
        return Labware(name=name, label=label, parent=slot, bench=self.bench)

    def load_instrument(self, name, mount, tip_racks):
        return Pipette(name=name, mount=mount, tip_racks=tip_racks, protocol=self)

    def define_liquid(self, name, *_):
        return name


def replay_opentrons(text, plate, sources):
    script, bench = {}, Bench(sources, dead=100)
    exec(text, script)
    script["run"](Protocol(bench))
    bench.check(plate)


REPLAYS = {
    "echo": replay_echo,
    "tecan-gwl": replay_tecan,
    "opentrons-ot2": replay_opentrons,
    "opentrons-flex": replay_opentrons,
}


def replay(name, plate, **options):
    exporter = create("exporter", name, options)
    REPLAYS[name](exporter.export(plate), plate, exporter.sources(plate))


@pytest.mark.parametrize("name", REPLAYS)
@settings(max_examples=15)
@given(st.integers(2, 20), st.sampled_from(list(ROWS)), st.sampled_from(["strain", "total"]), st.integers(0, 999))
def test_every_well_gets_exactly_what_was_planned(first_round, name, strains, size, equal, seed):
    (layout,) = first_round(strains, seed, size=size, density=0.3, outer_ring=seed % 2 == 0)
    usual = dose_plate(layout, Dosing(equal=equal))
    thinner = np.random.default_rng(seed).uniform(0.6, 1, strains)
    stocks = {s: Stock(od=usual.dosing.stock_od * f) for s, f in zip(layout.pool.strains, thinner, strict=True)}
    replay(name, dose_plate(layout, Dosing(equal=equal), stocks))


@pytest.mark.parametrize("name", REPLAYS)
@pytest.mark.parametrize(("strains", "size"), [(2, 24), (2, 384), (100, 24), (100, 48), (100, 96), (100, 384)])
def test_defaults_export_at_the_extremes(first_round, name, strains, size):
    replay(name, dose_plate(first_round(strains, size=size)[0]))


@pytest.mark.parametrize("name", REPLAYS)
def test_names_stay_text(first_round, name):
    replay(name, dose_plate(first_round(AWKWARD, size=24)[0]))


def test_stocks_in_tubes(first_round):
    replay("opentrons-ot2", dose_plate(first_round(25)[0]), stocks="tubes", small_mount="right")


def test_strains_keep_their_source_wells_from_plate_to_plate(first_round):
    (layout,) = first_round(10, new=2, references=0)
    alone = Layout.of(layout.pool, 96, {"C3": layout.pool.community("s9")}, *[layout.communities[:0]] * 2)
    for plate in (layout, alone):
        assert create("exporter", "tecan-gwl").sources(dose_plate(plate))[-1].well == "B2"


@pytest.mark.parametrize(
    ("name", "dosing", "options", "message"),
    [
        ("opentrons-ot2", {"min_transfer": 0.1, "stock_od": 4}, {}, "0.5 µL.*--min-transfer 1"),
        ("opentrons-flex", {"well_capacity": 2000, "well_volume": 1000}, {}, "would overfill"),
        ("echo", {"step": 0.01, "stock_od": 0.3}, {}, "--step 0.025"),
        ("echo", {}, {"dead_volume": 70}, "nothing to draw"),
        ("tecan-gwl", {"step": 0.025, "stock_od": 0.3}, {}, "--step 0.01"),
        ("tecan-gwl", {}, {"plate_label": "a;b"}, "semicolon"),
        ("tecan-gwl", {}, {"plate_label": "Stocks1"}, "different labels"),
    ],
)
def test_what_a_robot_cannot_do_is_refused(first_round, tmp_path, name, dosing, options, message):
    with pytest.raises(InputError, match=message):
        export_plate(dose_plate(first_round()[0], Dosing(**dosing)), name, tmp_path / "out", options)
    assert not list(tmp_path.iterdir())


def test_a_robots_dead_volume_counts_against_the_stock(first_round, tmp_path):
    by_hand = dose_plate(first_round()[0])
    stocks = {strain: Stock(od=0.4, volume=volume) for strain, volume in by_hand.needed.items()}
    with pytest.raises(InputError, match="would run out"):
        export_plate(dose_plate(by_hand.layout, stocks=stocks), "echo", tmp_path / "out.csv")


@pytest.mark.skipif("OPENTRONS_SIMULATE" not in os.environ, reason="set OPENTRONS_SIMULATE to run the real simulator")
@pytest.mark.parametrize("name", ["opentrons-ot2", "opentrons-flex"])
@pytest.mark.parametrize(
    ("strains", "plate_settings", "options"),
    [
        (25, {}, {}),
        (AWKWARD, {"size": 24}, {"stocks": "tubes"}),
        (3, {"size": 384, "reserved": ["A1:O24"]}, {"small_mount": "right"}),
    ],
    ids=["25 strains", "24 wells", "384 wells"],
)
def test_the_real_simulator(first_round, tmp_path, name, strains, plate_settings, options):
    plate = dose_plate(first_round(strains, **plate_settings)[0])
    exported = export_plate(plate, name, tmp_path / "protocol.py", options)
    imports = (ast.Import, ast.ImportFrom)
    assert not any(isinstance(node, imports) for node in ast.walk(ast.parse(exported.path.read_text("utf-8"))))
    run = subprocess.run(
        [os.environ["OPENTRONS_SIMULATE"], exported.path],
        env=os.environ | {"OT_API_CONFIG_DIR": str(tmp_path / "settings")},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr[-2000:]
    bench = Bench(exported.sources, dead=100)
    for line in run.stdout.splitlines():
        if step := re.match(r"(\s*)(Aspirating|Dispensing) ([\d.]+) uL (?:from|into) (\w+) of (\w+)", line):
            mixing, action, volume, well, labware = step.groups()
            if mixing:
                bench.touch(labware, well)
            elif action == "Aspirating":
                bench.aspirate(labware, well, float(volume))
            else:
                assert labware == "Plate"
                bench.dispense(well, float(volume))
        elif line.startswith("Dropping tip"):
            bench.fresh_tip()
    bench.check(plate)
    assert ("Pausing" in run.stdout) == (strains == 25)
