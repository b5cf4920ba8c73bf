"""Sharing out a round's wells, and placing communities in them."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designer.bench.multichannel import lay_out_mixes, mix_grid
from designer.bench.placement import lay_out, pick_references
from designer.bench.room import PlateSettings, plan_room
from designer.cli.platemap import show_plate
from designer.data.arrays import numbered_communities
from designer.data.plates import SHAPES, well_name, well_position
from designer.data.pool import Pool
from designer.errors import InputError, Notice

POOL = Pool(tuple("ABCDEFGH"))
EVERY = numbered_communities(np.arange(1, 256), 8)
NONE = EVERY[:0]
sizes = st.sampled_from(list(SHAPES))


def wells_of(layout, role):
    return [well for well, own in zip(layout.wells, layout.roles, strict=True) if own == role]


def names_of(layout, role):
    return [name for name, own in zip(layout.names, layout.roles, strict=True) if own == role]


def touching(wells):
    return any(max(abs(np.subtract(a, b))) < 2 for a, b in combinations(map(well_position, wells), 2))


@given(st.integers(2, 100), sizes, st.integers(1, 3), st.booleans(), st.integers(0, 99))
def test_default_rounds_keep_the_promise(first_round, strains, size, plates, ring, seed):
    layouts = first_round(strains, seed, plates=plates, size=size, outer_ring=ring)
    rows, columns = SHAPES[size]
    new = [name for layout in layouts for name in names_of(layout, "new")]
    assert sorted(new) == sorted({name for layout in layouts for name in layout.names if name})
    for layout in layouts:
        assert len(layout) == (size if ring else (rows - 2) * (columns - 2))
        assert wells_of(layout, "blank")
        assert set(names_of(layout, "reference")) == set(names_of(layouts[0], "reference")) != set()
        assert strains < 12 or len(wells_of(layout, "new")) >= len(layout) / 2


@given(sizes, st.integers(0, 999))
def test_blanks_are_spread_and_replicates_apart(first_round, size, seed):
    (layout,) = first_round(12, seed, size=size)
    for name, uses in Counter(layout.names).items():
        assert uses == 1 or not touching(np.array(layout.wells)[np.array(layout.names) == name])
    blanks, (rows, columns) = list(map(well_position, wells_of(layout, "blank"))), SHAPES[size]
    assert not set(blanks) & {(rows - 1 - row, columns - 1 - column) for row, column in blanks}
    assert len({row for row, _ in blanks}) == len({column for _, column in blanks}) == len(blanks)


def test_the_seed_alone_settles_the_placement(first_round):
    assert first_round(seed=1)[0].names == first_round(seed=1)[0].names
    room = plan_room(POOL, PlateSettings(), NONE)
    layouts = [lay_out(room, EVERY[:80], EVERY[:3], seed=seed)[0] for seed in range(60)]
    assert len({layout.wells[layout.names.index("A+E")] for layout in layouts}) > 35


@pytest.mark.parametrize(("new", "plates"), [(1, 1), (40, 1), (93, 1), (96, 1), (97, 2), (192, 2), (200, 3)])
def test_exactly_the_new_communities_asked_for(first_round, new, plates):
    layouts = first_round(12, new=new)
    assert [len(layout) for layout in layouts] == [96] * plates
    assert sum(len(wells_of(layout, "new")) for layout in layouts) == new


def test_a_plate_without_controls_says_so(first_round):
    with pytest.warns(Notice, match="no controls"):
        first_round(12, new=96)
    assert first_round(12, new=94)[0].summary == "94 new, 1 reference, 1 blank"
    with pytest.raises(InputError, match="need 2 plates"):
        first_round(12, new=97, plates=1)


def test_a_later_round_has_references_retests_and_monocultures():
    tried, references = POOL.communities(["A", "A+B", "C+D", "E+F+G", "B+H"]), POOL.communities(["A+B"])
    room = plan_room(POOL, PlateSettings(retests=2, monocultures=True), tried, references)
    assert POOL.names(room.required) == list("BCDEFGH")
    new = np.concatenate([room.required, EVERY[-(room.new - 7) :]])
    (layout,) = lay_out(room, new, references, tried[2:])
    assert names_of(layout, "reference") == ["A+B", "A+B"]
    assert {"A", "C+D", "E+F+G"} < set(names_of(layout, "replicate"))
    assert "B+H" not in layout.names
    assert sorted(names_of(layout, "new")) == sorted(POOL.names(new))


def test_an_exhausted_pool_is_tested_again():
    (layout,) = lay_out(plan_room(POOL, PlateSettings(), EVERY, EVERY[:3]), NONE, EVERY[:3], EVERY[3:])
    assert layout.summary == "86 replicate, 6 reference, 4 blank"
    assert len(set(names_of(layout, "replicate"))) == 86


def test_named_references_are_new_once(first_round):
    layouts = first_round(POOL.strains, plates=2, references=["b+a", "H"])
    assert [names_of(layout, "new").count("A+B") for layout in layouts] == [1, 0]
    assert all(Counter(names_of(layout, "reference")) == {"A+B": 2, "H": 2} for layout in layouts)


def test_picked_references_are_ordinary_and_cover_the_pool():
    references = pick_references(EVERY, 2)
    assert references.sum(axis=1).tolist() == [4, 4]
    assert references.any(axis=0).all()


def test_a_tried_community_cannot_be_new():
    with pytest.raises(InputError, match="untried"):
        lay_out(plan_room(POOL, PlateSettings(), EVERY[:1]), EVERY[:5], NONE)


def test_reserved_wells_stay_empty(first_round):
    (layout,) = first_round(reserved=["a01", "H12:G1"])
    assert set(layout.wells) == {well_name(row, column) for row in range(6) for column in range(12)} - {"A1"}


@pytest.mark.parametrize(
    ("values", "message"),
    [({"reserved": ["P1"]}, "no well P1"), ({"reserved": ["A1:H12"]}, "Every well"), ({"size": 100}, "24, 48")],
)
def test_bad_settings(values, message):
    with pytest.raises(InputError, match=message):
        PlateSettings.parse(values, "campaign.toml")


@given(st.integers(2, 40), sizes, st.sampled_from([[], ["B2"], ["A1:A6"]]), st.integers(0, 99))
def test_multichannel_wells_are_unions(multichannel_plate, strains, size, reserved, seed):
    layout = multichannel_plate(strains, seed, size=size, reserved=reserved)
    held = dict(zip(layout.wells, layout.names, strict=True))
    for letter, row in layout.mixes.rows.items():
        for number, column in layout.mixes.columns.items():
            assert held[letter + number] == "+".join(filter(None, [row, column]))
    assert list(held) == PlateSettings(size=size, reserved=reserved).usable_wells()
    assert sorted(names_of(layout, "new")) == sorted(set(layout.names) - {""})
    assert wells_of(layout, "blank")
    assert wells_of(layout, "reference")


def test_a_strain_in_both_kinds_of_mix_is_refused():
    room = plan_room(POOL, PlateSettings(), NONE)
    assert [len(side) for side in mix_grid(room)] == [8, 11]
    with pytest.raises(InputError, match="double its dose"):
        lay_out_mixes(room, EVERY[:8], EVERY[:11], NONE)


@pytest.mark.parametrize("size", SHAPES)
def test_the_terminal_map_reads_without_colour(first_round, capsys, size):
    (layout,) = first_round(100, size=size, reserved=["A2"])
    show_plate(layout)
    header, *rows = capsys.readouterr().out.splitlines()[: SHAPES[size][0] + 1]
    drawn = {
        row[0] + number: cell[0] for row in rows for number, cell in zip(header.split(), row.split()[1:], strict=True)
    }
    marks = {"new": "n", "replicate": "r", "reference": "R", "blank": "_"}
    assert drawn == {"A2": "."} | {well: marks[role] for well, role in zip(layout.wells, layout.roles, strict=True)}
    assert max(map(len, rows)) <= 80
