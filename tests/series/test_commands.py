"""The commands, and the stored fit."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from designer import InputError, SeriesFit, fit_series, use_workers
from designer_poisson_ar.fitter import Fitter

STORED = Path(__file__).parents[1] / "fixtures" / "series-fit-1"


@pytest.fixture
def tables(example, tmp_path):
    shutil.copytree(example, tmp_path, dirs_exist_ok=True)
    return ("counts.tsv", "--samples", "samples.tsv")


def test_from_counts_to_network(cli, tables):
    run = cli("series", "fit", *tables, "--out", "fit", "--taxonomy", "taxonomy.tsv")
    assert "172 pairs" in run.out and "m2-13" in run.out
    assert "Next: designer series evaluate fit" in run.err
    assert len(pd.read_csv("fit/taxa.csv")) == 10
    cli("series", "forecast", "fit", *tables, "--out", "one.csv")
    assert pd.read_csv("one.csv").columns[:3].tolist() == ["sample", "taxon", "expected"]
    cli("series", "forecast", "fit", *tables, "--steps", 2, "--out", "ahead.csv")
    assert pd.read_csv("ahead.csv").groupby("time").size().to_dict() == {30: 60, 31: 60}
    assert "Interactions help" in cli("series", "evaluate", "fit").out
    assert "Against random graphs" in cli("series", "network", "fit", "--out", "e.csv", "--out", "n.graphml").out
    assert len(cli("series", "network", "fit", "--json").json["edges"]) == len(pd.read_csv("e.csv")) > 0
    assert "No interaction" in cli("series", "network", "fit", "--min-effect", 9).out
    assert cli("series", "regress", *tables, "--outcome", "butyrate", "--json").json["r2"] > 0.7


def test_nothing_of_the_users_is_overwritten(cli, tables):
    cli("series", "fit", *tables, "--out", "fit", "--top", 2)
    for out in ("counts.tsv", "fit/fit.json"):
        assert "would be lost" in cli("series", "forecast", "fit", *tables, "--out", out, code=2).err
    Path("taxa.csv").write_text("mine")
    assert "would replace" in cli("series", "fit", *tables, "--out", ".", code=2).err
    assert Path("taxa.csv").read_text("utf-8") == "mine"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--option", "d=3"), "less than or equal to 2"),
        (("--option", "p=40"), "Only 0 samples can be fitted"),
        (("--option", "products=asv1*asv22"), "Did you mean 'asv2'"),
        (("--force", "fiber"), "Did you mean 'fibre'"),
        (("--force", "fibre", "--outcome", "fibre"), "cannot be an outcome"),
        (("--subject", "sample"), "no subject has two samples"),
        (("--time", "day"), "--time"),
        (("--min-reads", "1e9"), "Lower --min-reads"),
    ],
)
def test_bad_requests_write_nothing(cli, tables, words, message):
    assert message in cli("series", "fit", *tables, "--out", "fit", *words, code=2).err
    assert not Path("fit").exists()


def test_an_interrupted_fit_resumes_and_an_unchanged_one_is_not_repeated(counts, samples, tmp_path, monkeypatch):
    whole, real, asked = fit_series(counts, samples), Fitter.fit, []

    def interrupted_once(self, response, rng):
        asked.append(response)
        if len(asked) == 5:
            raise KeyboardInterrupt
        return real(self, response, rng)

    monkeypatch.setattr(Fitter, "fit", interrupted_once)
    with use_workers(1):
        with pytest.raises(KeyboardInterrupt):
            fit_series(counts, samples, tmp_path)
        with pytest.raises(InputError, match="no finished fit"):
            SeriesFit.open(tmp_path)
        for _ in range(2):
            fit_series(counts, samples, tmp_path)
        assert asked == [0, 1, 2, 3, 4, 4, 5, 6, 7, 8]
        assert SeriesFit.open(tmp_path).stored == whole.stored
        assert not (tmp_path / "unfinished.json").exists()
        counts.iloc[0, 0] += 1
        fit_series(counts, samples, tmp_path)
        assert len(asked) == 19


def test_a_stored_fit_forecasts_as_the_fresh_one(fit, counts, samples, tmp_path):
    fit.save(tmp_path)
    pd.testing.assert_frame_equal(SeriesFit.open(tmp_path).forecast(counts, samples), fit.forecast(counts, samples))


def test_a_fit_in_format_1_still_opens_and_forecasts_the_same():
    fit = SeriesFit.open(STORED)
    pd.testing.assert_frame_equal(fit.trajectories(), pd.read_csv(STORED / "trajectories.csv"), check_dtype=False)
    assert len(fit.network().edges)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "Upgrade"), ({"taxa": ["a"]}, "wrong number of values"), ({"shared": {}}, "does not agree")],
)
def test_newer_and_damaged_fits_are_refused(tmp_path, change, message):
    (tmp_path / "fit.json").write_text(json.dumps(json.loads((STORED / "fit.json").read_text("utf-8")) | change))
    with pytest.raises(InputError, match=message):
        SeriesFit.open(tmp_path).trajectories()
