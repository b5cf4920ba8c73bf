"""Readings land on the right plate, once, and are never overwritten."""

from itertools import combinations
from zlib import crc32

import numpy as np
import pandas as pd
import pytest

from designer import InputError, ReadOptions


def test_recording_twice_changes_nothing(planned, readings, contents, tmp_path):
    table = readings(planned.plate())
    table.to_csv(tmp_path / "a.csv", index=False)
    assert planned.record(tmp_path / "a.csv").file == 1
    assert (planned.plate().path("readings/01-a.original.csv")).read_bytes() == (tmp_path / "a.csv").read_bytes()
    planned.propose()
    before = contents(planned.folder)
    table[::-1].rename(columns=str.upper).to_csv(tmp_path / "b.csv", index=False, sep=";", decimal=",")
    for name in ("a.csv", "b.csv"):
        receipt = planned.record(tmp_path / name)
        assert (receipt.file, receipt.plate) == (None, 1)
    assert contents(planned.folder) == before


def test_files_that_arrive_apart_are_merged(planned, readings):
    table = readings(planned.plate())
    planned.record(table[:40])
    planned.record(table[30:])
    planned.record(readings(planned.plate(), "acetate"))
    wells = planned.measurements()
    assert wells.well.tolist() == table.well.tolist()
    assert wells.butyrate.tolist() == wells.acetate.tolist() == table.butyrate.tolist()


def test_a_changed_value_needs_replaces(planned, readings):
    table = readings(planned.plate())
    planned.record(table)
    corrected = table.assign(butyrate=table.butyrate.mask(table.well == "B3", 99))
    with pytest.raises(InputError, match=r"well B3 of plate 1.*--replaces 1"):
        planned.record(corrected)
    assert planned.measurements().butyrate.max() < 99
    planned.record(corrected, replaces=1)
    assert planned.measurements().butyrate.max() == 99
    assert [file["state"] for file in planned.status(fit=False).files] == ["withdrawn: replaced by file 2", "in use"]
    assert len(list(planned.plate().path("readings").iterdir())) == 2


def test_late_readings_do_not_go_to_the_newest_plate(planned, readings):
    planned.record(readings(planned.plate()))
    planned.propose()
    with pytest.raises(InputError, match="could be of plate 1, 2"):
        planned.record(readings(planned.plate(1), "acetate"))


def test_another_plates_file_is_refused(planned, readings):
    table = readings(planned.plate())
    planned.record(table)
    planned.propose()
    corrected = table.assign(butyrate=table.butyrate.mask(table.well == "B3", 99))
    with pytest.raises(InputError, match="same values in the same wells"):
        planned.record(corrected, 2)
    assert planned.record(table, 2, replaces=1).plate == 2
    assert planned.status(fit=False).pending_plates == [1]


def test_a_table_by_community_finds_its_plate(start):
    campaign = start()
    plates = campaign.propose(plates=2)
    new = plates[1].layout.frame().query("role == 'new'")
    receipt = campaign.record(pd.DataFrame({"community": new.community, "butyrate": np.arange(len(new))}))
    assert (receipt.plate, receipt.wells) == (2, len(new))


def test_a_correction_does_not_go_to_the_pending_plate(planned, readings):
    table = readings(planned.plate())
    planned.record(table)
    planned.propose()
    for correction in (table[:1].assign(butyrate=9.9), table.assign(butyrate=table.butyrate * 1000)):
        with pytest.raises(InputError, match="--plate"):
            planned.record(correction)
    assert planned.record(readings(planned.plate(2))).plate == 2


def test_a_well_that_was_read_again_is_updated(planned, readings):
    table = readings(planned.plate())
    planned.record(table)
    again = pd.DataFrame({"well": ["B3"], "butyrate": [99.0]})
    with pytest.raises(InputError, match="under half"):
        planned.record(again, replaces=1)
    planned.record(again, update=True)
    assert planned.record(again).file is None
    assert planned.measurements().butyrate.tolist() == table.butyrate.mask(table.well == "B3", 99).tolist()
    planned.withdraw(2, "the first was right")
    assert planned.measurements().butyrate.tolist() == table.butyrate.tolist()


def test_readings_typed_into_the_layout(planned, readings):
    plate, table = planned.plate(), readings(planned.plate())
    plate.layout.frame().assign(butyrate=table.butyrate).to_csv(plate.path("layout.csv"), index=False)
    assert planned.record(plate.path("layout.csv")).responses == ["butyrate"]


def test_predictions_are_not_readings(planned, readings):
    planned.record(readings(planned.plate()))
    with pytest.raises(InputError, match="as predictions do"):
        planned.record(planned.propose()[0].path("predictions.csv"), 2)


def test_marks_added_to_a_recorded_file_count(planned, readings):
    table = readings(planned.plate())
    planned.record(table)
    planned.record(table.assign(excluded=np.where(table.well == "B3", 1.0, 0.0)))
    planned.record(
        table.assign(bad=table.well == "C4"), options=ReadOptions(function="butyrate", columns={"flag": "bad"})
    )
    wells = planned.measurements()
    assert wells.well[wells.excluded != ""].tolist() == ["B3", "C4"]


def test_an_excluded_blank_is_not_subtracted(start):
    campaign = start(plate={"size": 24})
    layout = campaign.propose()[0].layout.frame()
    clean, grown = layout.well[layout.role == "blank"]
    od = layout.well.map({clean: 0.05, grown: 0.95}).fillna(0.8)
    campaign.record(layout.assign(od=od), options=ReadOptions(subtract_blank=True))
    campaign.exclude("contaminated", wells=grown, plate=np.int64(1))
    assert campaign.measurements().query("role != 'blank'").od.tolist() == pytest.approx([0.75] * 22)


EARLIER = pd.DataFrame({"community": list("ABCDEFGH"), "butyrate": np.linspace(1.5, 4.2, 8)})


@pytest.mark.parametrize("newer", [EARLIER[::-1], EARLIER[:6].assign(od=1.0)])
def test_an_import_is_never_doubled_and_keeps_its_exclusions(start, newer):
    campaign = start()
    campaign.record(EARLIER[:6])
    assert campaign.record(EARLIER[:6][::-1]).file is None
    campaign.exclude("spilt", file=1, rows=[3])
    with pytest.raises(InputError, match=r"repeats 6 rows.*--replaces 1"):
        campaign.record(newer)
    campaign.record(newer, replaces=1)
    wells = campaign.measurements()
    assert wells.community.tolist() == newer.community.tolist()
    assert wells.community[wells.excluded != ""].tolist() == ["B"]


def test_replicates_that_agree_by_chance_are_all_imported(start):
    campaign = start()
    for last in (1.5, 1.7):
        campaign.record(pd.DataFrame({"community": ["A", "B", "A+B"], "butyrate": [0, 0, last]}))
    assert len(campaign.measurements()) == 6


@pytest.mark.parametrize("second", [{"score": [1, 0, 3, 2, 2, 1], "round": 2}, {"score": [0, 1, 3, 1, 2, 1]}])
def test_small_scores_are_no_sign_of_a_copy(start, second):
    campaign, first = start(), pd.DataFrame({"community": list("ABCDEF"), "score": [1, 0, 3, 2, 2, 1]})
    campaign.record(first)
    campaign.record(first.assign(**second))
    assert len(campaign.measurements()) == 12


def test_a_file_is_on_a_plate_or_imported_but_not_both(planned, readings):
    table = readings(planned.plate()).assign(community=planned.plate().layout.names)
    planned.record(table, imported=True)
    with pytest.raises(InputError, match="--replaces 1"):
        planned.record(table, 1)
    planned.record(table, 1, replaces=1)
    assert planned.record(table, imported=True).file is None
    assert len(planned.measurements()) == 96


def test_a_withdrawn_file_is_not_used(planned, readings):
    planned.record(readings(planned.plate()))
    with pytest.raises(InputError, match="has readings"):
        planned.cancel(1)
    planned.withdraw(1, "wrong plate")
    assert planned.status().wells == 0
    with pytest.raises(InputError, match="already withdrawn"):
        planned.withdraw(1, "again")


@pytest.mark.parametrize("selection", [{"plate": 1, "wells": ["b03", "C4"]}, {"round": 1, "strain": "e"}])
def test_an_excluded_well_cannot_change_the_next_plate(start, readings, selection):
    def next_layout(name, spoil, exclude):
        campaign = start(name)
        (plate,) = campaign.propose()
        table, layout = readings(plate), plate.layout.frame()
        spoilt = layout.community.str.contains("E") if "strain" in selection else layout.well.isin(["B3", "C4"])
        campaign.record(table.assign(butyrate=table.butyrate + spoil * spoilt))
        if exclude:
            assert campaign.exclude("spilt", **selection) == spoilt.sum()
        return campaign.propose(new=12)[0].path("layout.csv").read_text("utf-8")

    assert next_layout("a", 0, True) == next_layout("b", 500, True) != next_layout("c", 500, False)


def counts(plate, favoured=0):
    layout = plate.layout
    reads = layout.communities * (1000.0 + favoured * (np.arange(len(layout.pool)) % 2))
    return pd.DataFrame(reads, columns=layout.pool.strains).assign(well=layout.wells)


def test_counts_as_pandas_saves_them(planned, tmp_path):
    table = counts(planned.plate()).set_index("well").rename_axis(None)
    table.assign(Total=table.sum(axis=1)).T.to_csv(tmp_path / "counts.csv")
    planned.record(tmp_path / "counts.csv")
    assert planned.measurements().reads.tolist() == table.sum(axis=1).tolist()


def test_a_contaminated_well_is_left_out_until_included_by_name(planned):
    table, layout = counts(planned.plate()), planned.plate().layout
    row = next(row for row, name in enumerate(layout.names) if name and "A" not in name)
    table.loc[row, "A"] = 20_000
    well = layout.wells[row]

    def excluded():
        return [entry["well"] for entry in planned.status(fit=False).excluded]

    assert any(well in finding for finding in planned.record(table).findings)
    assert excluded() == [f"plate 1, well {well}"]
    planned.exclude("doubtful", plate=1)
    assert len(excluded()) == 92
    planned.include("fine after all", plate=1)
    assert len(excluded()) == 1
    planned.include("known", wells=[well])
    assert not excluded()


@pytest.mark.parametrize(
    "selection", [{}, {"wells": ["P24"]}, {"plate": 7}, {"round": 4}, {"strain": "Z"}, {"rows": [2]}]
)
def test_an_exclusion_that_matches_nothing_is_refused(planned, selection):
    with pytest.raises(InputError):
        planned.exclude("why", **selection)


@pytest.mark.parametrize("as_shares", [False, True])
def test_the_last_passage_is_used_and_unsettled_wells_are_named(planned, as_shares):
    plate = planned.plate()
    moving = plate.layout.frame().community.str.contains(r"A\+B")
    for passage in (2, 4, 1, 3):
        table = counts(plate)
        table.loc[moving, "B"] *= 2.0**passage
        if as_shares:
            reads = table.drop(columns="well").sum(axis=1)
            table = table.drop(columns="well").div(reads, axis=0).assign(well=table.well, reads=reads)
        receipt = planned.record(table, 1, ReadOptions(passage=passage))
    wells = planned.measurements().set_index("well")
    named = set(table.well[moving])
    assert (wells.B / wells.A)[list(named)].tolist() == pytest.approx([16] * len(named))
    assert {word for word in receipt.settling[1].replace(",", " ").split() if word in set(table.well)} == named


def test_a_failed_echo_transfer_corrects_the_community(planned, readings, tmp_path):
    layout = planned.plate().layout
    well, name = next(pair for pair in zip(layout.wells, layout.names, strict=True) if pair[1].startswith("A+"))
    header = "Source Well,Destination Well,Transfer Volume,Actual Volume,Sample Name"
    others = "".join(f"B1,{well},100,100,{strain}\n" for strain in name.split("+")[1:])
    (tmp_path / "echo.csv").write_text(f"[DETAILS]\n{header}\nA1,{well},100,0,A\n{others}")
    assert planned.record(tmp_path / "echo.csv").corrections == [f"Well {well}: A did not arrive."]
    assert planned.record(tmp_path / "echo.csv").file is None
    planned.record(readings(planned.plate()))
    assert planned.measurements().set_index("well").community[well] == name.removeprefix("A+")


def test_amending_from_the_command_line(cli, planned, readings, tmp_path):
    (tmp_path / "map.csv").write_text(",1,2\nA,A+B,blank\nB,j+c,A+B\n")
    assert [well["community"] for well in cli("adopt", "gut", "map.csv", "--json").json["plates"][0]["wells"]] == [
        *("A+B", "", "C+J", "A+B")
    ]
    readings(planned.plate(2)).to_csv("two.csv", index=False)
    cli("record", "gut", "two.csv", "--plate", 2, "--no-fit")
    cli("cancel", "gut", "--plate", 1)
    assert "2 wells excluded" in cli("exclude", "gut", "--wells", "A1,B01", "--reason", "[bubbles]").err
    assert "1 well included" in cli("include", "gut", "--wells", "A1", "--reason", "fine").err
    assert "[bubbles]: 1 well (plate 2, well B1)" in cli("status", "gut", "--out", "all.csv").out
    assert pd.read_csv("all.csv").excluded.notna().sum() == 1
    cli("withdraw", "gut", "two.csv", "--reason", "test")
    assert [plate["state"] for plate in cli("status", "gut", "--json").json["plates"]] == ["cancelled", "pending"]


@pytest.mark.parametrize("new", [None, 0])
def test_a_noiseless_replay_may_repeat_imported_values(start, new):
    def replay(communities):
        return pd.DataFrame({"community": communities, "butyrate": [crc32(name.encode()) / 7 for name in communities]})

    campaign = start()
    campaign.record(replay(["+".join(pair) for pair in combinations("ABCDEFGH", 2)]))
    for _ in range(2):
        (plate,) = campaign.propose(new=new)
        assert campaign.record(replay([name for name in plate.layout.names if name]), plate.number).wells == 92
