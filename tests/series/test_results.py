"""Forecasts, their scores, and networks."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.series_simulated import simulate
from designer import InputError, fit_series
from designer.series.network import build_network
from designer.series.running import count_band


def test_forecast_has_every_taxon_and_later_sample(fit, counts, samples):
    counts["m1-5"] = 0
    table = fit.forecast(counts, samples.drop(columns="butyrate").replace({"subject": {"m2": "stranger"}}))
    reads = table[table["taxon"] != "butyrate"].set_index(["sample", "taxon"])
    assert set(reads.index) == {(name, taxon) for name in samples.query("time > 0")["sample"] for taxon in counts.index}
    assert np.isfinite(reads[["expected", "low", "high"]]).all(axis=None)
    assert (reads.loc["m1-5", "expected"] == 0).all()
    depth = counts.sum()
    persistence = (counts.loc["asv9", "m2-11"] + 0.5) / depth["m2-11"] * depth["m2-13"]
    assert reads.loc[("m2-13", "asv9"), ["expected", "method"]].tolist() == [pytest.approx(persistence), "persistence"]
    assert reads.loc["m2-13", "expected"].sum() == pytest.approx(depth["m2-13"], abs=2)


def test_a_sample_that_follows_only_empty_ones_gets_the_mean_shares(fit, counts, samples):
    usual = ((counts + 0.5) / counts.sum()).mean(axis="columns")
    counts[["m1-0", "m1-1"]] = 0
    reads = fit.forecast(counts, samples).query("taxon != 'butyrate'").set_index(["sample", "taxon"]).sort_index()
    assert list(reads.index) == sorted(
        (name, taxon) for name in samples.query("time > 0")["sample"] for taxon in usual.index
    )
    first = reads.loc["m1-2"].loc[usual.index]
    np.testing.assert_allclose(first["expected"], usual * counts["m1-2"].sum())
    assert set(first["method"]) == {"mean"}
    assert ((first["low"] <= first["expected"]) & (first["expected"] <= first["high"])).all()
    assert set(fit.forecast(counts, samples.query("subject == 'm1' and time < 3"))["sample"]) == {"m1-1", "m1-2"}


def test_one_sample_a_subject_is_enough_to_look_ahead(counts, samples):
    fit, baseline = fit_series(counts, samples), samples.query("time == 0")
    ahead = fit.forecast_ahead(counts, baseline, 2)
    assert len(ahead) == 2 * len(baseline) * len(counts) and np.isfinite(ahead["expected"]).all()
    with pytest.raises(InputError, match="no subject has two samples"):
        fit.forecast(counts, baseline)


@pytest.mark.parametrize("options", [{}, {"d": 1, "q": 1}])
def test_forecast_sees_only_earlier_samples(counts, samples, options):
    fit = fit_series(counts, samples, options=options)
    before = fit.forecast(counts, samples).set_index("sample")["expected"]
    counts["m4-20"] = counts["m4-20"].to_numpy()[::-1]
    changed = (fit.forecast(counts, samples).set_index("sample")["expected"] != before).groupby("sample").any()
    assert changed["m4-21"]
    assert set(changed[changed].index) <= {f"m4-{time}" for time in range(21, 30)}


def test_a_failed_library_does_not_derail_later_forecasts(fit, counts, samples):
    def expected():
        return fit.forecast(counts, samples).query("sample == 'm4-21' and method == 'model'")["expected"]

    before = expected()
    counts["m4-20"] = 3 * (counts.index == "other")
    assert np.abs(np.log(expected() / before)).max() < 1


def test_many_steps_start_at_one_step_widen_and_cover():
    data = simulate(2, 12, 30, 8, 4, dose=0.8)
    past, future = data.samples.query("time < 25"), data.samples.query("time >= 25")
    fit = fit_series(data.counts, past, forced="dose")
    ahead = fit.forecast_ahead(data.counts, past, future, depth=40_000).set_index(["sample", "taxon"])
    ahead["observed"] = (40_000 * data.counts / data.counts.sum()).T.stack()
    assert ahead.eval("low <= observed <= high").mean() == pytest.approx(0.9, abs=0.05)
    widths = ahead.eval("(high - low) / expected").groupby(ahead["step"]).median()
    assert widths[5] > 1.05 * widths[1]
    one = fit.forecast(data.counts, data.samples).set_index(["sample", "taxon"]).loc["m1-25", "expected"]
    np.testing.assert_allclose(ahead.loc["m1-25", "expected"], one * 40_000 / data.counts["m1-25"].sum())
    low, high = (
        fit.forecast_ahead(data.counts, past, future.assign(dose=dose)).query("taxon == 't0'") for dose in (0, 1)
    )
    assert (high["expected"] > 1.8 * low["expected"]).all()


@pytest.mark.parametrize(
    ("future", "message"),
    [
        (3, "needs their future values"),
        ({"subject": "m9", "time": 40, "fibre": 1}, "no counts to start from"),
        ({"subject": "m1", "time": 29, "fibre": 1}, "at or after"),
        ({"subject": "m1", "time": 40, "fibre": None}, "lacks a covariate"),
    ],
)
def test_bad_future(fit, counts, samples, future, message):
    with pytest.raises(InputError, match=message):
        fit.forecast_ahead(counts, samples, future if future == 3 else pd.DataFrame([future]))


def test_bands_are_near_negative_binomial_quantiles():
    from scipy.stats import nbinom

    mean = np.array([0.5, 3, 40, 5000])
    for band, level in zip(count_band(mean, mean + 0.3 * mean**2), (0.05, 0.95), strict=True):
        np.testing.assert_allclose(band, nbinom.ppf(level, 1 / 0.3, 1 / (1 + 0.3 * mean)), atol=1, rtol=0.01)


def test_evaluation_equals_refitting_without_each_subject(counts, samples):
    from scipy.special import xlogy

    samples = samples[samples["subject"] < "m5"]
    scores = fit_series(counts, samples).evaluate()
    parts = [
        fit_series(counts, samples[samples["subject"] != name]).forecast(counts, held)
        for name, held in samples.groupby("subject")
    ]
    rows = pd.concat(parts).query("taxon == 'asv6'")
    y, mean = counts.loc["asv6", rows["sample"]].to_numpy(), rows["expected"].to_numpy()
    found = scores.taxa.set_index("taxon").loc["asv6"]
    assert found["model"] * found["persistence_deviance"] == pytest.approx(2 * (xlogy(y, y / mean) - y + mean).sum())


def test_evaluation_sees_real_interactions(fit):
    scores = fit.evaluate()
    assert scores.interactions_help
    assert scores.model < scores.own_lag < 1
    assert scores.coverage == pytest.approx(0.9, abs=0.04)


def test_one_subject_is_scored_on_its_last_third(counts, samples):
    assert "last third" in fit_series(counts, samples.query("subject == 'm1'")).evaluate().held_out


def test_network_thresholds_groups_and_graphml(fit, tmp_path):
    network = fit.network(min_effect=0.03)
    simulated = {
        ("asv1", "asv5"),
        ("asv2", "asv6"),
        ("asv3", "asv6"),
        ("asv4", "asv7"),
        ("asv6", "asv7"),
        ("asv7", "asv8"),
    }
    assert set(zip(network.edges["source"], network.edges["target"], strict=True)) == simulated
    assert len(fit.network(min_effect=0.14).edges) == 1
    within = network.groups.set_index(["source", "target"]).loc["FamilyC", "FamilyC"]
    assert within["mean_effect"] == pytest.approx(network.edges.query("source in ('asv6', 'asv7')")["effect"].mean())
    graph = nx.read_graphml(network.write(tmp_path / "network.graphml"))
    assert set(graph.edges()) == simulated
    assert graph.nodes["asv6"]["group"] == "FamilyC"
    assert fit.covariate_effects().iloc[0]["group"] == "FamilyA"
    with pytest.raises(InputError, match="no rank 'genus'"):
        fit.network(rank="genus")


def test_structure_of_a_wheel():
    rim = [f"n{number}" for number in range(30)]
    links = [("hub", name) for name in rim] + list(zip(rim, rim[1:] + rim[:1], strict=True)) + [("hub", "alone")]
    terms = pd.DataFrame(links, columns=["source", "response"]).assign(kind="taxon", effect=1.0, stability=0.9)
    terms.loc[60, "stability"] = 0.2
    network = build_network(terms, ["hub", "alone", *rim], None, 0, 0.5, seed=0)
    structure = network.structure.set_index("measure")
    assert structure.loc["clustering", "network"] == pytest.approx(3 * 30 / (30 * 3 + 30 * 29 / 2))
    assert structure.loc["path length", "network"] == pytest.approx(2 - 60 / (31 * 30 / 2))
    assert network.nodes.query("hub")["taxon"].tolist() == ["hub"]
    assert network.degrees.set_index("degree").loc[2, "taxa_in"] == 30
    assert network.degrees["at_random"].sum() == pytest.approx(32)
