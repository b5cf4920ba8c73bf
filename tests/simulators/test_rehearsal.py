from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from designer.campaign.rehearse import rehearse
from designer.campaign.study import load
from designer.parallel import use_workers
from designer.planning.choose import StrategyChoice
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.planning.simulation.rehearsal import Run, Script, play
from designer.planning.simulation.results import Rehearsal
from designer.planning.simulation.stage import Stage
from designer.planning.simulation.tables import simulate
from designer.plugin import Outcome

QUICK = ("--solver", "gp", "--plates", 2, "--new", 12, "--repeats", 2, "--workers", 1)


class Additive:
    """Strain i adds 2^i to the acid, so that every community has its own rank."""

    strains = tuple("ABCDEFGH")

    def simulate(self, communities):
        return Outcome(np.full(communities.shape, np.nan), {"acid": communities @ 2.0 ** np.arange(8)})


@pytest.fixture(autouse=True)
def one_worker():
    with use_workers(1):
        yield


def values(result, measure, strategy, plate):
    return result.runs.query("measure == @measure and strategy == @strategy and plate == @plate")["value"].to_numpy()


@pytest.mark.parametrize(("goal", "optimum"), [(Goal(maximize="acid"), 255), (Goal(minimize="acid"), 1)])
def test_choosing_finds_the_known_optimum_and_beats_random(goal, optimum):
    result = rehearse(Additive(), goal=goal, plates=3, new=12, repeats=3, noise=False, solver="gp")
    assert values(result, "top_share", "confidence-bound", 3).min() > values(result, "top_share", "random", 3).max()
    np.testing.assert_allclose(values(result, "best", "confidence-bound", 3), optimum, atol=1)
    best, progress = values(result, "best", "random", 1), values(result, "progress", "random", 1)
    np.testing.assert_allclose(progress, (best - 128) / (optimum - 128))


def test_a_campaign_obeys_constraints_repeats_nothing_and_stops_when_none_is_left():
    script = Script([10] * 5, constraints=Constraints(max_strains=2, never=["A"]))
    rounds = list(play(Stage.simulated(Additive()), script, StrategyChoice(name="random"), seed=0))
    assert [len(now.tried) for now in rounds] == [10, 20, 28]
    tried = rounds[-1].tried
    assert len(np.unique(tried, axis=0)) == 28
    assert not tried[:, 0].any()


def test_a_table_is_scored_on_communities_that_were_never_chosen():
    table = simulate(Additive())[:60]
    table["acid"] = np.random.default_rng(0).normal(size=60)
    exact = {"solver": "lasso", "options": {"penalty": 1e-4}}
    result = rehearse(table, strategies=["random"], plates=1, new=60, repeats=3, **exact)
    assert set(result.runs["communities"]) == {45}
    assert result.runs["value"].max() < 0.5


def test_a_replay_reads_the_tables_values():
    wells = load(simulate("glv", options={"strains": 4})).wells
    (last,) = play(Stage.replayed(wells), Script([15]), StrategyChoice(name="random"), seed=0)
    order = [np.argsort(each.communities @ 2 ** np.arange(4)) for each in (wells, last.wells)]
    np.testing.assert_allclose(wells.values[order[0]], last.wells.values[order[1]])


def test_plates_needed_are_counted_from_the_first_to_reach_the_level():
    curves = {"quick": [[0.9, 0.7, 0.9], [0.1, 0.8, 0.9], [0.1, 0.2, 0.9]], "slow": [[0, 0, 0.9], [0, 0, 0], [0, 0, 0]]}
    runs = [
        Run(name, repeat, {plate: (10 * plate, {"r2": r2}) for plate, r2 in enumerate(curve, 1)}, [])
        for name, repeats in curves.items()
        for repeat, curve in enumerate(repeats)
    ]
    result = Rehearsal.of(runs, Goal(), "a test")
    assert result.answer == [
        "quick: R2 0.8 takes about 2 plates; 3 of 3 repeats got there within 3.",
        "slow: R2 0.8 takes more than 3 plates; 1 of 3 repeats got there.",
    ]
    assert result.curves.loc[1, ["median", "low", "high"]].tolist() == pytest.approx([0.7, 0.3, 0.78])
    assert "......========o==...." in repr(result)


def test_the_command_gives_the_same_curves_on_any_number_of_workers(cli):
    words = ("rehearse", "glv", "--simulator-option", "strains=6", *QUICK)
    alone = cli(*words, "--json", "--out", "curves.csv").json
    assert cli(*words, "--json", "--workers", 2).json == alone
    curves = pd.read_csv("curves.csv")
    assert curves["median"].tolist() == pytest.approx([row["median"] for row in alone["curves"]])
    assert (curves.groupby("strategy")["median"].diff().dropna() > 0).all()


def test_a_campaign_goes_on_from_its_own_wells_and_goal(cli):
    cli("simulate", "glv", "--random", 30, "--option", "strains=8", "--noise", "--out", "old.csv")
    cli("init", "lab", "--from", "old.csv", "--maximize", "product")
    before = {path: path.read_bytes() for path in Path("lab").glob("*.*") if path.is_file()}
    result = cli("rehearse", "lab", *QUICK, "--json").json
    sizes = {row["plate"]: row["communities"] for row in result["curves"]}
    assert result["goal"] == "maximize product"
    assert 25 <= sizes[0] == sizes[2] - 24
    assert "a table of" in cli("rehearse", "lab", "--replay", *QUICK).out
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("micrn", "Did you mean 'micrm'"),
        ("glv --maximize prodcut", "Did you mean 'product'"),
        ("glv --strategy thompson", "Set a goal"),
        ("glv --always s0 --never s0", "Relax one"),
        ("glv --enough 80", "between 0 and 1"),
        ("glv --plates 100000", "past the limit"),
        ("t.csv --pool p.json", "go with a simulator"),
        ("t.csv --maximize A", "no abundances"),
        ("t.csv --out t.csv", "is an input"),
    ],
)
def test_bad_requests_are_named(cli, words, message):
    Path("t.csv").write_text("community,acid\nA,1\nB,2\nA+B,4\n")
    assert message in cli("rehearse", *words.split(), code=2).err
