"""What a report on a campaign or a table says and draws."""

import shutil

import numpy as np
import pandas as pd
import pytest

from designer import Campaign, Constraints, Goal, InputError, load
from designer.report.landscape import landscape_report


def report_of(table, *goal, **options):
    return landscape_report(load(table, solver="gp"), *goal, **options)


def names(labels):
    return [label.get_text() for label in labels]


@pytest.fixture(scope="module")
def report(campaign):
    return landscape_report(campaign)


def test_it_opens_with_the_answer_and_has_every_part(campaign, report):
    assert report.headline == "To maximize gain, the best bet is A."
    best, trust, step = report.cards
    assert float(best.answer.split()[-1]) == pytest.approx(30, abs=0.5)
    assert trust.answer == "Enough to test its picks"
    assert step.command == ["record", campaign.folder, "FILE", "--plate", "3"]
    plates = ["plate-1", "plate-2", "plate-3"]
    effects = ["effects-gain", "pairs-gain", "effects", "orders"]
    assert list(report.figures) == ["best", *plates, "held-out", "progress", *effects]
    assert report.figures["plate-3"].caption == "48 wells, coloured by predicted gain."


def test_the_methods_name_the_seed_the_versions_and_the_paper(report):
    paragraph, plates, citations = report.parts[-1].blocks
    assert all(words in paragraph for words in ("'gp'", "the seed 0", f"numpy {np.__version__}"))
    assert list(plates.frame["strategy"]) == ["balanced", "confidence-bound", "confidence-bound"]
    assert any("Arya" in citation for citation in citations)


def test_a_campaign_is_not_fitted_again(campaign, report, monkeypatch):
    monkeypatch.setattr("designer_ensemble.gp.Gp.fit", lambda *_: pytest.fail("fitted again"))
    assert landscape_report(campaign.folder).headline == report.headline


def test_the_figures_show_the_true_effects(table):
    figures = report_of(table).figures
    bars = figures["effects-gain"].figure().axes[0]
    effects = dict(zip(names(bars.get_yticklabels()), [bar.get_width() for bar in bars.patches], strict=True))
    assert effects == pytest.approx({"A": 7, "B": -7, "C": -0.5, "D": -0.5, "E": -0.5}, abs=0.1)

    grid = figures["pairs-gain"].figure().axes[0]
    pairs = pd.DataFrame(grid.images[0].get_array(), names(grid.get_yticklabels()), names(grid.get_xticklabels()))
    assert [pairs["A"]["B"], pairs["B"]["A"], pairs["A"]["C"]] == pytest.approx([-6, -6, 0], abs=0.2)
    # Of the variance 49/4 + 49/4 + 3/16 + 36/16, the pair has the last.
    assert "pairs: 8%" in figures["orders"].svg()


def test_noise_is_called_noise_and_drawn_as_held_out(table):
    table["gain"] = np.random.default_rng(1).normal(size=len(table))
    study = load(table, solver="gp")
    report = landscape_report(study)
    assert report.headline == "The fit cannot predict gain yet, so its best communities are guesses."
    measured, predicted = report.figures["held-out"].figure().axes[0].lines[0].get_data()
    assert sorted(measured) == pytest.approx(sorted(table["gain"]))
    assert predicted == pytest.approx(study.landscape.held_out[:, 0])


def test_a_prediction_beyond_all_measurements_is_called_an_extrapolation(table):
    assert "extrapolation" not in " ".join(report_of(table).cards[1].details)
    table["gain"] = np.arange(1.0, 32)  # Each strain adds twice what the one before it does.
    trust = " ".join(report_of(table.query("gain < 25")).cards[1].details)
    assert "measured (1 to 24), so it is an extrapolation" in trust


def test_progress_follows_the_rounds_numbers_and_the_goals_direction(table):
    table = table.sort_values("gain").assign(round=[10] * 10 + [9] * 10 + [2] * 11)
    axes = report_of(table, Goal(minimize="gain")).figures["progress"].figure().axes[0]
    assert names(axes.get_xticklabels()) == ["2", "9", "10"]
    assert list(axes.lines[1].get_ydata()) == list(table.groupby("round")["gain"].min())


@pytest.mark.parametrize(
    ("goal", "constraints", "headline"),
    [
        (None, None, "The highest gain is predicted for A."),
        (Goal(minimize="GAIN"), Constraints(max_strains=1), "To minimize GAIN, the best bet is B."),
        (Goal(at_least={"gain": 99}), None, "No community is predicted to meet the thresholds; A comes closest."),
    ],
)
def test_the_headline_follows_the_goal(table, goal, constraints, headline):
    assert report_of(table, goal, constraints).headline == headline


def test_abundances_alone_are_ranked_by_diversity_or_by_the_one_strain_counted(table):
    held = table["community"].str.get_dummies("+")
    even = table[["community"]].join(held.where(held > 0))
    assert report_of(even).headline == "The highest diversity is predicted for A+B+C+D+E."
    only_c = table[held["C"] > 0].rename(columns={"gain": "C"})
    assert (
        landscape_report(load(only_c, solver="gp", scale="as-given")).headline == "The highest C is predicted for C+A."
    )


def test_a_plate_shows_a_strains_share_of_its_well(campaign):
    drawing = landscape_report(campaign, responses="a").figures["plate-1"].svg()
    well = campaign.measurements().query("plate == '1' and A > 0 and A < 1").iloc[-1]
    assert f"{well['well']} ({well['role']})" in drawing
    assert f"Measured A: {float(well['A']):.3g}" in drawing.split(f"<title>{well['well']} (")[1].split("</title>")[0]


def test_a_table_with_wells_gets_plate_maps_under_safe_and_distinct_names(table):
    table["well"] = [f"{'AP'[row % 2]}{row // 2 % 8 + 1:02}" for row in range(len(table))]
    assert not [name for name in report_of(table.assign(replicate=range(31))).figures if name.startswith("plate")]
    figures = report_of(table.assign(plate=["../x"] * 16 + ["x"] * 15)).figures
    assert [name for name in figures if name.startswith("plate")] == ["plate-x", "plate-x-3"]
    assert "P8\nE\nMeasured gain: 19.5" in figures["plate-x"].svg()


@pytest.mark.parametrize("rows", [1, 3, 31])
def test_a_few_or_constant_readings_still_make_a_page(table, rows):
    report = report_of(table[:rows].assign(gain=2.0))
    assert report.cards[1].answer == ("Nothing to predict" if rows == 31 else "Too early to tell")
    assert "nan" not in report.html().split("<main>")[0].split("<body>")[1]


def test_a_campaign_before_its_readings(tmp_path):
    campaign = Campaign.create(tmp_path / "new", list("ABCDE"), goal={"maximize": "gain"}, model={"solver": "gp"})
    empty = landscape_report(campaign)
    assert (empty.cards[-1].command, empty.figures) == (["propose", campaign.folder], {})
    assert "no usable readings" in empty.html()

    wells = campaign.propose()[0].layout.frame().query("role != 'blank'")
    assert "number of strains" in landscape_report(campaign).html()

    campaign.record(wells[["well"]].assign(od=0.5 + 0.1 * wells["community"].str.len()))
    waiting = landscape_report(campaign)
    assert (waiting.headline, waiting.cards[-1].answer) == ("No well has a value for gain yet.", "Record gain")


def test_a_hundred_strains_stay_legible():
    rng = np.random.default_rng(0)
    members, strains = rng.random((300, 100)) < 0.5, np.array([f"Bacteroides sp. {number}" for number in range(100)])
    table = pd.DataFrame(
        {"community": ["+".join(strains[row]) for row in members], "y": members @ rng.normal(size=100)}
    )
    study = load(table, solver="lasso", options={"max_order": 1})
    report = landscape_report(study)
    assert "a community of" in report.headline
    listing, core = report.parts[0].blocks[1:3]
    leader = {*core.removesuffix(".").split(", is ")[1].split("+"), *listing.frame["community"][0].split("+")} - {
        "core"
    }
    assert leader == set(study.best(Goal(maximize="y")).top["community"][0].split("+"))
    figure = report.figures["effects-y"].figure()
    figure.draw_without_rendering()
    labels = [label for axes in figure.axes for label in axes.get_yticklabels()]
    assert sorted(names(labels)) == sorted(strains)
    boxes = [label.get_window_extent() for label in labels]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_command_writes_the_same_page_wherever_the_source_is(cli, table, tmp_path):
    table.to_csv("my wells.csv", index=False)
    run = cli("report", "my wells.csv", "--solver", "gp", "--maximize", "gain", "--figures", "slides", "--json")
    assert run.json["headline"] == "To maximize gain, the best bet is A."
    assert sorted(path.name for path in (tmp_path / "slides").iterdir())[:2] == ["best.svg", "effects-gain.svg"]
    moved = shutil.copy("my wells.csv", tmp_path / "slides")
    cli("report", moved, "--solver", "gp", "--maximize", "gain", "--out", "again.html")
    assert (tmp_path / "again.html").read_bytes() == (tmp_path / "my wells-report.html").read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--out", "wells.csv"], "is an input"),
        (["--out", "report.pdf"], "print the page"),
        (["--response", "gian"], "Did you mean 'gain'"),
        (["--maximize", "gian"], "Did you mean 'gain'"),
        (["--top", "500"], "designer best"),
    ],
)
def test_the_command_refuses_and_writes_nothing(cli, table, tmp_path, words, message):
    table.to_csv("wells.csv", index=False)
    assert message in cli("report", "wells.csv", "--solver", "gp", *words, code=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["wells.csv"]


def test_a_table_without_readings_is_refused(table):
    with pytest.raises(InputError, match="no usable readings"):
        report_of(table.assign(excluded="spilt"))
