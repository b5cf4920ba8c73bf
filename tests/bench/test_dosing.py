"""Volumes, and the refusal of those that cannot be pipetted."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.bench.dosing import dose_plate
from designer.data.doses import Dosing, Stock
from designer.data.layout import Layout
from designer.data.plates import SHAPES
from designer.data.pool import Pool
from designer.errors import InputError, Notice

POOL = Pool(("A", "B", "C"))
SMALL = Layout(POOL, 96, ("A1", "A2", "A3"), ("new", "new", "blank"), POOL.communities(["A+B", "B", ""]))


def stocks(**ods):
    return {strain: Stock(od=od) for strain, od in ods.items()}


def check_pipettable(plate):
    dosing, members = plate.dosing, plate.layout.communities
    assert ((plate.volumes > 0) == members).all()
    assert plate.volumes[members].min() >= dosing.min_transfer
    assert ((plate.medium == 0) | (plate.medium >= dosing.min_transfer)).all()
    lacking = dosing.well_volume - plate.volumes.sum(axis=1) - plate.medium
    assert (lacking > -1e-6).all()
    assert (lacking < np.where(plate.medium > 0, dosing.step, dosing.min_transfer) + 1e-6).all()
    assert dosing.well_volume <= 0.9 * dosing.well_capacity
    for strain, volumes in plate.by_strain().items():
        wanted = dosing.od / (members.sum(axis=1).clip(1) if dosing.equal == "total" else 1)
        error = np.abs(np.array(volumes) - wanted * dosing.well_volume / plate.stocks[strain].od)
        assert error[np.array(volumes) > 0].max() <= dosing.step + 1e-6


def test_volumes_worked_by_hand():
    plate = dose_plate(SMALL, Dosing(od=0.01), stocks(a=0.5, B=0.8))
    assert plate.volumes.tolist() == [[4, 2.5, 0], [0, 2.5, 0], [0, 0, 0]]
    assert plate.medium.tolist() == [193.5, 197.5, 200]
    assert (plate.needed, plate.medium_needed, plate.steps) == ({"A": 54, "B": 55}, 641, 6)
    shared = dose_plate(SMALL, Dosing(od=0.02, equal="total"), stocks(A=0.5, B=0.8))
    assert shared.volumes.tolist() == [[4, 2.5, 0], [0, 5, 0], [0, 0, 0]]


@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("equal", ["strain", "total"])
def test_defaults_suit_every_pool_and_every_richness(size, equal):
    for strains in range(2, 101):
        pool = Pool(tuple(f"s{number}" for number in range(strains)))
        richness = np.unique(np.linspace(1, strains, 20).astype(int))
        contents = {"ABCD"[at // 6] + str(at % 6 + 1): np.arange(strains) < k for at, k in enumerate(richness)}
        layout = Layout.of(pool, size, contents, pool.communities([]), pool.communities([]))
        check_pipettable(dose_plate(layout, Dosing(equal=equal)))


def test_only_what_was_assumed_is_reported():
    assert [sentence.split("(")[1][:6] for sentence in dose_plate(SMALL).assumed] == ["--stoc", "--od).", "--well"]
    assert dose_plate(SMALL, Dosing(od=0.01, well_volume=150), stocks(A=1, B=1)).assumed == ()


def test_coarse_rounding_is_reported():
    with pytest.warns(Notice, match="changes a dose by 25%"):
        dose_plate(SMALL, Dosing(step=1, stock_od=1.5))


def test_the_recorded_dosing_gives_the_same_volumes(first_round):
    plate = dose_plate(first_round(25)[0], Dosing(equal="total"))
    assert (dose_plate(plate.layout, plate.dosing).volumes == plate.volumes).all()


@pytest.mark.parametrize(
    ("dosing", "given", "message"),
    [
        ({}, stocks(A=5, B=1), r"A1 would get 0.4 µL of A.*Dilute A 1 in 3 \(to OD 1.667\) in"),
        ({}, stocks(A=1e5, B=1), "A1 would get 2e-05 µL of A"),
        ({}, stocks(A=0.01, B=0.02), r"A1 would need 300 µL.*to OD 1, or lower the dose with --od 0.0066"),
        ({}, stocks(A=1), "no OD for B"),
        ({}, {"A": Stock(od=1, volume=51), "B": Stock(od=1)}, r"run out.*A \(51 µL of the 52 needed\)"),
        ({"well_volume": 350}, None, "cannot be filled to 350"),
        ({"step": 1000, "min_transfer": 0.001}, None, "cannot be filled"),
        ({"well_volume": 1.5}, None, "No dilution fits"),
    ],
)
def test_refusals(dosing, given, message):
    with pytest.raises(InputError, match=message):
        dose_plate(SMALL, Dosing(**dosing), given)


@settings(max_examples=120)
@given(
    st.lists(st.floats(-2.5, 1.5), min_size=2, max_size=30),
    st.sampled_from(["strain", "total"]),
    st.sampled_from([0.5, 1, 2]),
    st.sampled_from([0.025, 0.1, 0.5]),
)
def test_a_plate_is_pipettable_or_the_advice_works(first_round, exponents, equal, least, step):
    (layout,) = first_round(len(exponents), size=96)
    ods = {strain: 10**exponent for strain, exponent in zip(layout.pool.strains, exponents, strict=True)}
    dosing = Dosing(equal=equal, min_transfer=least, step=step)
    try:
        check_pipettable(dose_plate(layout, dosing, stocks(**ods)))
    except InputError as error:
        tries = []
        if diluted := re.findall(r"((?:s\d+,? )+)1 in \d+ \(to OD ([\d.e-]+)\)", str(error)):
            thinner = {strain: float(od) for names, od in diluted for strain in re.findall(r"s\d+", names)}
            tries.append((dosing, stocks(**ods | thinner)))
        if common := re.search(r"every stock to OD ([\d.e-]*\d)", str(error)):
            tries.append((dosing.changed("", stock_od=common[1]), None))
        if lower := re.search(r"--od ([\d.e-]*\d)", str(error)):
            tries.append((dosing.changed("", od=lower[1]), stocks(**ods)))
        assert tries, error
        for advised in tries:
            check_pipettable(dose_plate(layout, *advised))


def test_mixes_take_a_fifth_of_the_steps(first_round, multichannel_plate):
    assert dose_plate(multichannel_plate(25)).steps <= dose_plate(first_round(25)[0]).steps / 5


def test_mixes_cannot_share_a_total(multichannel_plate):
    with pytest.warns(Notice, match="pipetted singly"):
        assert dose_plate(multichannel_plate(), Dosing(equal="total")).row_mixes == ()
