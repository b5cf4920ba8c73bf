"""init, propose, record and status."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from designer import Campaign, InputError, Notice, load


def communities(plate, role="new"):
    frame = plate.layout.frame()
    return list(frame.community[frame.role == role])


def test_the_loop_from_the_command_line(cli, readings):
    cli("init", "gut", "--strains", "A,B,C,D,E,F,G,H,I,J", "--maximize", "butyrate")
    assert "plates" in cli("propose", "gut").out
    first = Campaign.open("gut").plate(1)
    assert len(first.layout) == 96
    assert len(communities(first)) >= 48
    assert {"blank", "reference"} <= set(first.layout.roles)
    assert cli("status", "gut", "--json").json["pending_plates"] == [1]

    readings(first).to_csv("readings.csv", index=False)
    assert cli("record", "gut", "readings.csv", "--plate", 1, "--json").json["wells"] == 96
    status = cli("status", "gut", "--json").json
    assert (status["wells"], status["pending_plates"]) == (92, [])
    assert status["predictability"][0].startswith("Predictable: butyrate")

    wells = pd.DataFrame(cli("propose", "gut", "--json").json["plates"][0]["wells"])
    new = wells[wells.role == "new"]
    assert not set(new.community) & set(first.layout.names)
    assert new.community.map(lambda name: {"A", "C"} <= set(name.split("+")) and "D" not in name).mean() > 0.8
    assert (new.predicted_butyrate_low < new.predicted_butyrate).all()
    second = Campaign.open("gut").plate(2)
    assert set(communities(second, "reference")) == set(communities(first, "reference"))

    readings(second).to_csv("second.csv", index=False)
    (fared,) = cli("record", "gut", "second.csv", "--json").json["predictions"]
    assert fared["response"] == "butyrate"
    assert fared["typical_error"] < 0.5


def test_the_same_seed_gives_the_same_folder(start, readings, contents):
    def play(name, seed):
        campaign = start(name)
        campaign.record(readings(campaign.propose(seed=seed)[0]))
        campaign.propose(seed=seed)
        return contents(campaign.folder)

    first, again, other = play("a", 3), play("b", 3), play("c", 4)
    assert first == again
    assert first["plates/01/layout.csv"] != other["plates/01/layout.csv"]
    manifest = json.loads(first["plates/02/manifest.json"])
    assert (manifest["seed"], manifest["options"]["solver"]["name"]) == (3, "gp")
    assert "plates/01/readings/01-the_DataFrame.csv" in manifest["inputs"]


def test_pending_communities_are_not_proposed_until_cancelled(start):
    campaign = start(strains=list("ABCDEFG"))
    first, second = campaign.propose()[0], campaign.propose()[0]
    assert len(set(communities(first) + communities(second))) == len(communities(first) + communities(second)) == 127
    campaign.cancel(1)
    (third,) = campaign.propose()
    assert third.number == 3
    assert set(communities(third)) == set(communities(first)) - set(second.layout.names)
    with pytest.raises(InputError, match="cancelled"):
        campaign.export(1, "plater", campaign.folder / "map.csv")


def test_an_exhausted_pool_gets_replicates(start, readings):
    campaign = start(strains=list("ABC"))
    campaign.record(readings(campaign.propose()[0]))
    with pytest.warns(Notice, match="Only 0 untried"):
        (plate,) = campaign.propose()
    assert not communities(plate)
    assert len(set(plate.layout.names) - {""}) == 7


@pytest.mark.parametrize(("new", "plates"), [(96, 1), (97, 2), (10, 1)])
def test_new_is_exact(start, new, plates):
    made = start().propose(new=new)
    assert len(made) == plates
    assert len({name for plate in made for name in plate.layout.names} - {""}) == new
    assert sum(len(communities(plate)) for plate in made) == new


def test_candidates_limit_the_choice(start):
    wanted = ["A+B", "C", "J+D", "E+F+G"]
    campaign = start()
    (plate,) = campaign.propose(candidates=pd.DataFrame({"community": wanted}))
    assert set(plate.layout.names) == {"", "A+B", "C", "D+J", "E+F+G"}
    with pytest.raises(InputError, match="--new 0"):
        campaign.propose(candidates=wanted)
    (later,) = campaign.propose(candidates=["H", "I"])
    assert set(communities(later) + communities(later, "replicate")) == {"H", "I"}


def test_multichannel_plates_keep_their_mixes(start):
    campaign = start()
    campaign.propose(multichannel=True)
    assert len(campaign.plate().layout.mixes.rows) == 8
    assert campaign.dose().steps < 200


def test_later_plates_are_dosed_alike(planned):
    planned.dose(1, stock_od=0.8, od=0.02)
    settings = planned.folder / "campaign.toml"
    settings.write_text(settings.read_text("utf-8").replace("# od =", "od = 0.03"), "utf-8")
    planned.propose(new=4)
    assert [(dosed.dosing.stock_od, dosed.dosing.od) for dosed in map(planned.dose, (1, 2))] == [
        (0.8, 0.02),
        (0.8, 0.03),
    ]


def test_seventy_strains(start, readings):
    campaign = start(strains=["A", "B", "C", "D", *(f"s{number}" for number in range(66))])
    campaign.record(readings(campaign.propose()[0]))
    assert len(communities(campaign.propose(new=8)[0])) == 8


def test_ask_and_tell(start):
    campaign, seen = start(), set()
    for _ in range(2):
        batch = campaign.ask(np.int64(12))
        assert len(set(batch.community) - seen) == len(batch) == 12
        seen |= set(batch.community)
        campaign.tell(batch.assign(butyrate=batch.community.str.count("[ABC]") + batch.index / 100))
    assert set(campaign.measurements().community) == seen
    assert list(campaign.measurements().columns[:2]) == ["community", "butyrate"]


def test_names_stay_text(cli):
    Path("old.csv").write_text("community,NA,1E4,007,yield\nNA+007,3,,1,2.5\n1E4,,9,,1\n007+1E4,,1,1,4\n")
    cli("init", "gut", "--from", "old.csv", "--solver", "gp")
    cli("propose", "gut")
    assert Campaign.open("gut").settings.strains == ["NA", "1E4", "007"]
    assert set(communities(Campaign.open("gut").plate())) == {"NA", "007", "NA+1E4", "NA+1E4+007"}
    assert load("gut").wells.values[0, :3].tolist() == pytest.approx([0.75, float("nan"), 0.25], nan_ok=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "--strains"),
        (["--strains", "A,B,a"], "more than once"),
        (["--strains", "A,=B"], "formula"),
        (["--from", "missing.csv"], "missing.csv"),
        (["--from", "old.csv", "--maximize", "butyrat"], "Did you mean 'butyrate'"),
        (["--from", "old.csv", "--total", "od"], "'od' is not a measured function"),
        (["--from", "partial.csv"], "--scale as-given"),
        (["--strains", "A,B", "--plate-size", "100"], "plate.size"),
    ],
)
def test_a_refused_init_writes_nothing(cli, words, message):
    Path("old.csv").write_text("community,butyrate\nA+B,1\nA,2\n")
    Path("partial.csv").write_text("community,A\nA+B,1\nA+C,2\nB+C,\nA+B+C,3\n")
    assert message in cli("init", "gut", *words, code=2).err
    assert not Path("gut").exists()


def test_init_never_overwrites_a_campaign(planned, contents):
    before = contents(planned.folder)
    with pytest.raises(InputError, match="already holds"):
        Campaign.create(planned.folder, ["X", "Y"])
    assert contents(planned.folder) == before


def test_the_demo_learns(cli):
    rounds = cli("demo", "--json").json["rounds"]
    assert [played["round"] for played in rounds] == [1, 2, 3]
    assert rounds[-1]["R2 of abundances"] > rounds[0]["R2 of abundances"]
    assert rounds[-1]["share of top 1% found"] > rounds[0]["share of top 1% found"]
    assert cli("status", "demo", "--no-fit", "--json").json["communities"] == rounds[-1]["communities"]


def test_real_measurements(cli, shared_data):
    table = shared_data / "landscapes" / "clark25_replicates.csv"
    status = cli("init", "gut", "--from", table, "--maximize", "butyrate", "--json").json
    assert (status["wells"], status["communities"], status["columns"]["reads"]) == (1561, 577, "metadata")
    stored, given = Campaign.open("gut").measurements(), pd.read_csv(table)
    pd.testing.assert_frame_equal(stored[given.columns[:31]], given[given.columns[:31]], check_dtype=False)


def test_an_amount_that_was_never_measured_is_not_predicted():
    table = pd.DataFrame({"community": ["A", "A+B", "A+C", "A+B+C"], "A": [5, 3, 2, 1]})
    with pytest.warns(Notice, match="No well has an abundance of B, C"):
        predicted = load(table, scale="as-given", solver="gp").predict(["A+B"])
    assert predicted.columns[predicted.notna().all()].tolist() == ["community", "A", "A_low", "A_high"]
