"""The model recovers what was simulated, and forecasts by the equations that it documents."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.series_simulated import REST, recovery, simulate
from designer import InputError, Notice, fit_series, regress_outcome, use_workers
from designer.data.series import count_log_likelihood, estimate_overdispersion
from designer_poisson_ar.fitter import Fitter


def terms(fit, kind):
    return fit.coefficients().query(f"kind == '{kind}' and response != '{REST}'")


@pytest.mark.parametrize("differ", [0, 1])
def test_recovers_interactions_and_few_others(differ):
    data = simulate(0, 6, 60, 12, 10, differ=differ)
    right, found = recovery(data, fit_series(data.counts, data.samples).network().edges)
    assert right >= 9
    assert found - right <= 2


def test_finds_no_interactions_where_there_are_none():
    data = simulate(1, 6, 30, 12, 0, differ=1)
    fit = fit_series(data.counts, data.samples)
    assert recovery(data, fit.network().edges)[1] <= 1
    scores = fit.evaluate()
    assert not scores.interactions_help
    assert "add nothing" in scores.verdict


def test_recovers_d():
    data = simulate(0, 6, 50, 6, 0, d=1, own=0.4, overdispersion=0.003)
    fit = fit_series(data.counts, data.samples, options={"d": 1})
    assert terms(fit, "own")["coefficient"].mean() == pytest.approx(0.4, abs=0.06)


def test_recovers_q_and_forecasts_better_for_it():
    data = simulate(0, 6, 50, 6, 0, own=0, theta=0.25)
    fits = [fit_series(data.counts, data.samples, options={"p": 0, "q": q, "memory": False}) for q in (1, 0)]
    assert terms(fits[0], "residual")["coefficient"].mean() == pytest.approx(0.25, abs=0.03)
    with_q, without = (fit.trajectories().eval("abs(log(observed / expected))").mean() for fit in fits)
    assert with_q < 0.9 * without


def test_recovers_a_seasonal_lag_and_a_product():
    rng, n = np.random.default_rng(0), 200
    dose, z = rng.normal(size=n), rng.normal(0, 0.3, (n, 3))
    for t in range(7, n):
        z[t, 0] += 0.7 * z[t - 7, 0]
        z[t, 1] += 0.1 * dose[t] * (z[t - 1, 2] - 5)
    reads = rng.poisson(1e6 * np.exp(z - 5))
    samples = pd.DataFrame({"sample": [f"s{t}" for t in range(n)], "subject": "a", "time": range(n), "dose": dose})
    counts = pd.DataFrame(np.c_[reads, 10**6 - reads.sum(axis=1)].T, [*"ABC", REST], samples["sample"])
    options = {"seasonal": "7", "products": "C*dose", "memory": False}
    found = fit_series(counts, samples, covariates="dose", options={**options, "subjects": "none"}).coefficients()
    found = found.set_index(["response", "source", "lag"])["coefficient"]
    assert found["A", "A", 7] == pytest.approx(0.7, abs=0.12)
    assert found["B", "C*dose", 1] > 0.05


@pytest.mark.parametrize(
    "options",
    [
        {"memory": False, "p": 2, "errors": "quasi-poisson"},
        {"d": 1, "subjects": "forced"},
        {"d": 2, "errors": "poisson"},
        {"protocol": "paper", "repeats": 2, "alpha": 1},
        {"protocol": "paper-script", "repeats": 2, "alpha": 1},
    ],
)
def test_forecast_follows_the_equation(counts, samples, options):
    fit = fit_series(counts, samples, forced="fibre", options=options | {"resamples": 0})
    depth, d, now = counts.sum(), options.get("d", 0), "m3-10"
    taxon = "asv1" if "protocol" in options else "asv6"  # The paper's filter keeps the first.
    z = np.log((counts + 0.5) / depth)
    past = (counts / depth if "protocol" in options else z).filter(like="m3-").T
    for _ in range(d):
        past = past.diff()
    own = z.loc[taxon]
    eta = np.log(depth[now]) + [0, own["m3-9"], 2 * own["m3-9"] - own["m3-8"]][d]
    if options.get("protocol") == "paper-script":
        eta = np.log(counts.loc[taxon, "m3-9"] * depth["m3-9"])
    eta += fit.taxa().set_index("taxon").loc[taxon, "intercept"]
    known = {"fibre": samples.set_index("sample").loc[now, "fibre"], "m3": 1}
    for term in fit.coefficients().query("response == @taxon").itertuples():
        eta += term.coefficient * (
            past.loc[f"m3-{10 - term.lag}", term.source] if term.lag else known.get(term.source, 0)
        )
    expected = fit.forecast(counts, samples).set_index(["sample", "taxon"])["expected"]
    assert expected[now, taxon] == pytest.approx(np.exp(eta))


def test_forced_covariates_stay_and_penalised_ones_must_earn_it(fit, counts, samples):
    assert terms(fit, "covariate").set_index("response")["coefficient"]["asv1"] == pytest.approx(0.8, abs=0.15)
    assert len(terms(fit, "covariate")) == 10
    diet = samples.assign(diet=np.where(samples["fibre"], "Rich", "plain"))
    found = terms(fit_series(counts, diet, covariates="diet"), "covariate")
    assert set(found["response"]) == {"asv1", "other"}  # What asv1 gains, the rest must lose.
    assert found["source"].str.startswith("diet=").all()
    assert terms(fit_series(counts, samples), "covariate").empty


def test_lags_stay_within_subjects_and_missed_visits_are_listed(counts, samples):
    fit = fit_series(counts, samples, options={"p": 2})
    left_out = fit.left_out().set_index("sample")
    assert set(left_out.index) == {"m2-13", "m2-14", *(f"m{n}-1" for n in range(1, 7))}
    assert left_out.loc["m2-13", "previous"] == "m2-11"
    assert fit.summary()["pairs"] == 179 - 6 - 8
    assert fit_series(counts, samples, options={"max_gap": 2}).left_out().empty


def test_filtering_leaves_depths_alone_and_a_reference_replaces_them(counts, samples):
    fit = fit_series(counts, samples, top=2)
    np.testing.assert_array_equal(fit.trajectories().query("taxon == 'asv1'")["depth"], counts.sum())
    assert fit.taxa()["status"].value_counts()["too rare"] == 8
    fit = fit_series(counts, samples, reference="asv4")
    rows = fit.trajectories().query("taxon == 'other'").dropna()
    np.testing.assert_array_equal(rows["depth"], counts.loc["asv4", rows["sample"]])
    assert (rows["observed"] / rows["expected"]).median() == pytest.approx(1, abs=0.2)
    with pytest.raises(InputError, match="'asv9' has no reads in"):
        fit_series(counts, samples, reference="asv9")


def test_one_failure_stops_nothing(counts, samples, monkeypatch):
    real = Fitter.fit
    monkeypatch.setattr(
        Fitter, "fit", lambda self, response, rng: 1 / 0 if response == 1 else real(self, response, rng)
    )
    with pytest.warns(Notice, match="1 fit failed"):
        fit = fit_series(counts, samples)
    assert fit.taxa().query("status == 'failed'")["taxon"].tolist() == ["asv1"]
    methods = fit.forecast(counts, samples).groupby("taxon")["method"].first()
    assert (methods["asv1"], methods["asv2"]) == ("persistence", "model")


def test_workers_and_row_order_change_nothing(counts, samples):
    with use_workers(1):
        one = fit_series(counts, samples)
    with use_workers(2):
        two = fit_series(counts.iloc[:, ::-1], samples.sample(frac=1, random_state=0))
    assert one.stored == two.stored


def test_outcomes_are_gaussian(fit, counts, samples):
    rows = fit.trajectories().query("taxon == 'butyrate'").dropna()
    rows = rows[rows["sample"] != "m2-13"]
    r2 = 1 - ((rows["observed"] - rows["expected"]) ** 2).mean() / rows["observed"].var(ddof=0)
    assert r2 > 0.3
    assert fit.taxa().set_index("taxon").loc["butyrate", "pseudo_r2"] == pytest.approx(r2)


def test_plain_regression_needs_no_times(counts, samples):
    result = regress_outcome(counts, samples[["sample", "butyrate"]], "butyrate")
    assert result.coefficients["source"].tolist() == ["asv3"]
    assert result.coefficients["coefficient"].item() == pytest.approx(2, abs=0.25)
    noise = samples.assign(noise=np.random.default_rng(0).normal(size=len(samples)))
    assert regress_outcome(counts, noise, "noise").coefficients.empty


def test_count_likelihood_and_overdispersion():
    from scipy import stats

    reads = np.random.default_rng(0).negative_binomial(5, 5 / 45, 2000).astype(float)
    mean = np.full(2000, 40.0)
    np.testing.assert_allclose(count_log_likelihood(reads, mean, 0.2), stats.nbinom.logpmf(reads, 5, 5 / 45))
    np.testing.assert_allclose(count_log_likelihood(reads, mean, 0), stats.poisson.logpmf(reads, 40))
    assert estimate_overdispersion(reads, mean) == pytest.approx(0.2, rel=0.2)


def test_paper_protocol_on_the_woodrats(shared_data):
    folder = shared_data / "series" / "woodrat"
    tables, options = (folder / "counts.tsv", folder / "samples.tsv"), {"protocol": "paper-script", "repeats": 2}
    fit = fit_series(*tables, forced="oxalate_consumed", top=20, options=options | {"resamples": 0})
    assert fit.summary()["pairs"] == 23
    taxa = fit.taxa().dropna(subset="pseudo_r2")
    assert set(taxa["status"]) == {"fitted", "discarded"}
    assert ((taxa["pseudo_r2"] <= 0.02) == (taxa["status"] == "discarded")).all()
    # Where both keep only oxalate, the model does not depend on which other taxa were offered.
    published = pd.read_csv(folder / "published_forced.tsv", sep="\t").groupby("response").filter(lambda m: len(m) == 2)
    both = taxa.query("terms == 1").merge(published, left_on="taxon", right_on="response")
    assert len(both)
    np.testing.assert_allclose(both["pseudo_r2"], both["dev.ratio"], atol=1e-4)
    np.testing.assert_allclose(both["aic"], both["AIC"], rtol=1e-4)
