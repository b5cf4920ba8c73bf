"""Cross-validation, predictions as tables, and the scikit-learn estimator."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

from designer.campaign.study import load
from designer.errors import InputError
from designer.landscape.estimator import LandscapeRegressor
from designer.landscape.evaluate import evaluate, paired_test
from designer.landscape.predict import predict
from designer.landscape.scores import verdicts
from designer.parallel import use_workers

LASSO = ("--solver", "lasso")
SHUFFLED = KFold(3, shuffle=True, random_state=0)


def evaluated(frame, **settings):
    study = load(frame, solver="lasso")
    with use_workers(1):
        return evaluate(study.wells, study.model, **{"curve": False, **settings})


def test_scores_are_those_of_the_held_out_predictions(table):
    result = evaluated(table[["community", "acid", "noise"]].assign(flat=3), curve=True)
    scores = result.scores.set_index("response")
    for name in ("acid", "noise"):
        rows = result.held_out[result.held_out["response"] == name].set_index("community").loc[table["community"]]
        assert scores.loc[name, "r2"] == pytest.approx(r2_score(table[name], rows["predicted"]))
        assert scores.loc[name, "prediction_score"] == pytest.approx(1 / (2 - scores.loc[name, "r2"]))
        assert scores.loc[name, "coverage"] == rows["measured"].between(rows["low"], rows["high"]).mean()
    assert scores["verdict"].tolist() == ["predictable", "no better than the mean", "never varied"]
    curve = result.learning_curve.query("response == 'acid'")
    assert curve["communities"].tolist() == [13, 25, 50]
    assert curve["r2"].iloc[0] < curve["r2"].iloc[-1] == scores.loc["acid", "r2"]


def test_no_fit_sees_the_fold_that_scores_it(table):
    frame = pd.concat([table[["community", "acid"]]] * 2, ignore_index=True)
    before = evaluated(frame).held_out
    first = before["fold"] == 1
    frame.loc[frame["community"].isin(before["community"][first]), "acid"] += 100
    after = evaluated(frame).held_out
    ends = ["predicted", "low", "high"]
    assert after.loc[first, ends].equals(before.loc[first, ends])
    assert not np.allclose(after["predicted"][~first], before["predicted"][~first])


def test_the_noise_ceiling_is_the_score_of_the_truth(table):
    wells = pd.concat([table[["community", "acid"]]] * 4, ignore_index=True)
    wells["acid"] += np.random.default_rng(1).normal(0, 6, len(wells))
    truth = r2_score(wells.groupby("community", sort=False)["acid"].mean(), table["acid"])
    assert evaluated(wells, folds=2).scores["noise_ceiling"][0] == pytest.approx(truth, abs=0.06)


def test_the_permutation_test_is_exact_for_16_pairs():
    rng = np.random.default_rng(0)
    assert paired_test(np.arange(1.0, 17), rng) == pytest.approx(1.52e-5, rel=0.01)  # The paper's Table 1.
    assert paired_test(np.array([3.0, 2, -1]), rng) == 2 / 8


def test_solvers_are_compared_with_their_own_options(cli, table):
    table[["community", "acid"]].to_csv("t.csv", index=False)
    words = ("evaluate", "t.csv", "--solver", "lasso,forest", "--solver", "lasso:taylor", "--no-curve", "--workers", 1)
    summary = cli(*words, "--option", "trees=3", "--folds", 2, "--json", "--out", "held.csv").json["summary"]
    assert [row["solver"] for row in summary] == ["lasso", "forest", "lasso:taylor"]
    assert summary[1]["p_first_is_better"] < 0.01
    assert len(pd.read_csv("held.csv")) == 3 * 63
    assert "tres" in cli(*words, "--option", "tres=3", code=2).err


def test_too_few_communities_are_refused(table):
    with pytest.raises(InputError, match="at least 4 measured communities"):
        evaluated(table.head(3))


def test_verdicts_name_what_can_be_predicted(table):
    frame = table[["community", "acid", "noise"]].assign(rare=table["acid"].head(3))
    good, poor, unknown = verdicts(load(frame, solver="lasso").landscape)
    assert good.startswith("Predictable: acid (R2 ")
    assert poor == "No better than their mean so far: noise."
    assert unknown.endswith("too few to judge: rare.")


def test_predict_writes_a_row_for_each_input_row(cli, table):
    table.to_csv("t.csv", index=False)
    Path("ask.csv").write_text("well,community,why\nA1,b+A,a hunch\nA2,,blank\nA3,C,\nA4,b+A,again\n")
    cli(
        "predict",
        "t.csv",
        *LASSO,
        "--communities",
        "ask.csv",
        "--out",
        "p.csv",
        "--response",
        "ACID",
        "--response",
        "A",
    )
    found = pd.read_csv("p.csv")
    assert found.columns.tolist() == ["community", "acid", "acid_low", "acid_high", "A", "A_low", "A_high"]
    assert found["community"].fillna("").tolist() == ["b+A", "", "C", "b+A"]
    assert found["acid"].tolist() == pytest.approx([13.5, np.nan, 9.5, 13.5], abs=0.3, nan_ok=True)
    assert found["A"].isna().tolist() == [False, True, True, False]
    assert found["acid_low"][0] < found["acid"][0] < found["acid_high"][0]


def test_predict_refuses_bad_input_and_writes_nothing(cli, table):
    table[["community", "acid"]].to_csv("t.csv", index=False)
    Path("ask.csv").write_text("community\nA+B\nA+Q\n")
    words = ("predict", "t.csv", *LASSO, "--communities", "ask.csv", "--out")
    assert "ask.csv, row 3: 'Q' is not a strain" in cli(*words, "p.csv", code=2).err
    for name in ("t.csv", "ask.csv"):
        assert "is an input" in cli(*words, name, code=2).err
    assert not Path("p.csv").exists()


def test_predict_takes_names_or_presence(table):
    landscape = load(table[["community", "acid"]], solver="lasso").landscape
    presence = pd.DataFrame([[1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 0, 1]], columns=[*"ABCDEF"])
    assert predict(landscape, presence).equals(predict(landscape, ["A+B", "F"]))
    with pytest.raises(InputError, match="column 'Bb' is not a strain"):
        predict(landscape, presence.rename(columns={"B": "Bb"}))


def test_the_estimator_works_with_scikit_learns_tools(table):
    lasso, presence = LandscapeRegressor("lasso"), table[[*"ABCDEF"]].notna()
    for model, inputs in [
        (lasso, table["community"]),
        (lasso, presence),
        (make_pipeline(Binarizer(), lasso), presence * 7.0),
        (make_pipeline(CountVectorizer(token_pattern=r"[^+]+"), lasso), table["community"]),
    ]:
        assert cross_val_score(model, inputs, table["acid"], cv=SHUFFLED, scoring="r2").min() > 0.99
    search = GridSearchCV(lasso, {"options": [{"penalty": 50}, {"penalty": 0.1}]}, cv=SHUFFLED)
    assert search.fit(presence, table["acid"]).best_params_ == {"options": {"penalty": 0.1}}


def test_the_estimator_predicts_abundances(table):
    model = LandscapeRegressor("lasso").fit(table["community"], table[["acid", "F", "A"]])
    assert model.predict(["B+C+F"])[0] == pytest.approx([2.5, 6 / 11, 0], abs=0.1)
    predicted = pd.DataFrame(model.predict(table["community"]), columns=["acid", "F", "A"])
    each = [r2_score(table[name].dropna(), predicted[name][table[name].notna()]) for name in predicted]
    assert model.score(table["community"], table[["acid", "F", "A"]].fillna(0)) == pytest.approx(np.mean(each))
    with pytest.raises(InputError, match="other than 0 and 1"):
        LandscapeRegressor("lasso").fit(np.full((63, 2), 0.5), table["acid"])
