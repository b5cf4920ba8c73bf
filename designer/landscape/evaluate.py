"""Cross-validation by whole community, with all tuning inside the folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from designer.contracts.registry import registry
from designer.data.arrays import Bools, Floats, Ints, distinct
from designer.data.wells import Wells
from designer.errors import InputError, counted
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.landscape.predict import chosen_responses
from designer.landscape.readable import Readable, Section
from designer.landscape.scores import column_means, judge, r_squared, variances
from designer.parallel import parallel_map

_CURVE_SHARES = (0.25, 0.5)
_FEWEST_COMMUNITIES = 4
_FEWEST_REPEATS = 5
_PERMUTATIONS = 2**16


@dataclass(frozen=True, repr=False)
class Evaluation(Readable):
    """How well solvers predict communities that they were not fitted on.

    Attributes
    ----------
    scores
        A row per solver and response: ``communities``, ``r2``, the paper's ``prediction_score`` 1 / (2 - R2), ``rmse``,
        ``coverage`` (the share of wells within the 90% band), ``noise_ceiling`` (the R2 that the scatter of replicates
        leaves room for; NaN without replicates) and ``verdict``.
    summary
        A row per solver: ``median_r2``, ``mean_prediction_score``, ``coverage``, and ``p_first_is_better``, from a
        one-sided paired permutation test of the first solver against this one.
    learning_curve
        The first solver's ``r2`` for each ``response``, by the number of ``communities`` that it was fitted on.
    held_out
        A row per ``solver``, ``response`` and ``community``: its ``fold``, ``measured`` (the mean of its wells),
        ``predicted``, ``low`` and ``high``.
    """

    scores: pd.DataFrame
    summary: pd.DataFrame
    learning_curve: pd.DataFrame
    held_out: pd.DataFrame = field(repr=False)
    folds: int
    notes: list[str]

    def sections(self) -> list[Section]:
        """Return the first solver's scores, the solvers side by side, and the learning curve."""
        solvers = self.summary["solver"].tolist()
        first = self.scores[self.scores["solver"] == solvers[0]].drop(columns="solver")
        sections: list[Section] = [
            (f"Held-out scores of {solvers[0]}, over {self.folds} folds of whole communities", _shown(first))
        ]
        if len(solvers) > 1:
            beside = first[["response"]].assign(
                **{name: self.scores.loc[self.scores["solver"] == name, "r2"].to_numpy() for name in solvers}
            )
            sections.append(("R2 of each solver", _shown(beside)))
        curve = self.learning_curve.groupby("communities", as_index=False).agg(median_r2=("r2", "median"))
        return [
            *sections,
            ("Over all responses", _shown(self.summary)),
            (f"Learning curve of {solvers[0]}", _shown(curve)),
            ("Notes", self.notes),
        ]


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    shares = dict.fromkeys(table.columns.difference(["rmse", "p_first_is_better"]), 3)
    return table.round(shares).dropna(axis=1, how="all")


class _Fold(NamedTuple):
    choice: ModelChoice
    training: Bools
    asked: Bools
    with_band: bool


def evaluate(
    wells: Wells,
    choice: ModelChoice,
    *,
    solvers: Sequence[str] | None = None,
    options: Mapping[str, Any] | None = None,
    responses: Sequence[str] | None = None,
    folds: int = 5,
    curve: bool = True,
    seed: int = 0,
) -> Evaluation:
    """Cross-validate ``choice``, or each of ``solvers`` on the same folds.

    Parameters
    ----------
    solvers
        Names such as ``lasso``, or ``lasso:taylor`` for another basis. The first is tested against the others.
    options
        Each goes to the solvers and bases that have an option of that name.
    responses
        Those to score. All are fitted, since a joint solver learns from all of them.
    curve
        Also fit the first solver on a quarter and a half of each fold's training communities.
    """
    choices = _choices(choice, [solvers] if isinstance(solvers, str) else solvers or [choice.solver], options or {})
    places = chosen_responses(wells, responses)
    communities, of_well = distinct(wells.communities)
    if len(communities) < _FEWEST_COMMUNITIES:
        raise InputError(
            f"Cross-validation needs at least {_FEWEST_COMMUNITIES} measured communities, and there are "
            f"{len(communities)}. Measure more first."
        )
    if folds < 2:
        raise InputError(f"{counted(folds, 'fold')} cannot hold anything out. Ask for 2 or more.")
    rng = np.random.default_rng(seed)
    # Dealing the folds in order of rank gives the learning curve's first communities an equal share of each.
    folds, rank = min(folds, len(communities)), rng.permutation(len(communities))
    fold_of = rank % folds

    notes: dict[str, None] = {}
    runs = [(each, 1.0) for each in choices.values()]
    runs += [(runs[0][0], share) for share in _CURVE_SHARES if curve and share * len(communities) >= 8]
    tasks = [
        _Fold(each, ((fold_of != fold) & (rank < share * len(rank)))[of_well], communities[fold_of == fold], share == 1)
        for each, share in runs
        for fold in range(folds)
    ]
    results = np.empty((len(runs), 3, len(communities), len(places)))
    finished = parallel_map(partial(_held_out, wells, seed), tasks, "Cross-validating", threads=True)
    for task, (values, said) in enumerate(finished):
        results[task // folds][:, fold_of == task % folds] = values[..., places]
        if task % folds == 0 and task // folds < len(choices):
            notes |= dict.fromkeys(f"First fold: {note}" for note in said)

    names = [wells.responses[place].name for place in places]
    measured = _Measured(names, wells.values[:, places], of_well)
    by_solver = dict(zip(choices, results, strict=False))
    scores = pd.concat([measured.scores(name, *ends) for name, ends in by_solver.items()], ignore_index=True)
    labels = {"community": np.array(wells.pool.names(communities)), "fold": fold_of + 1}
    held_out = pd.concat([measured.beside(name, labels, ends) for name, ends in by_solver.items()], ignore_index=True)
    learning = [
        (round(share * len(communities) * (1 - 1 / folds)), name, r2)
        for (each, share), (predicted, _, _) in zip(runs, results, strict=True)
        for name, r2 in zip(names, r_squared(measured.means, predicted), strict=True)
        if curve and each is runs[0][0]
    ]
    learning.sort(key=lambda row: row[0])
    learning_curve = pd.DataFrame(learning, columns=["communities", "response", "r2"])
    return Evaluation(scores, _summary(scores, held_out, rng), learning_curve, held_out, folds, list(notes))


def _choices(base: ModelChoice, solvers: Sequence[str], options: Mapping[str, Any]) -> dict[str, ModelChoice]:
    """Return each solver's choice, checked before any fitting."""
    choices = {}
    for name in solvers:
        solver, _, basis = name.partition(":")
        methods = (registry().find("solver", solver).method, registry().find("basis", basis or base.basis).method)
        own = {key: options[key] for method in methods for key in method.options.model_fields if key in options}
        choices[name] = base.overridden(solver, basis or None, own)
    unclaimed = {key: options[key] for key in options if all(key not in each.options for each in choices.values())}
    for each in choices.values():
        each.overridden(None, None, unclaimed).create()
    return choices


def _held_out(wells: Wells, seed: int, fold: _Fold) -> tuple[Floats, list[str]]:
    """Return (3, communities, responses) predictions and band ends, and the fit's notes."""
    landscape = fit(wells.rows(fold.training), fold.choice, seed)
    predicted = landscape.predict(fold.asked)
    low, high = landscape.band(fold.asked, predicted) if fold.with_band else (predicted, predicted)
    return np.array([predicted, low, high]), landscape.notes


class _Measured:
    """What predictions are scored against: plain means of wells, as a fitted correction would see every fold."""

    def __init__(self, names: list[str], values: Floats, of_well: Ints) -> None:
        self.names, self.values, self.of_well = names, values, of_well
        groups = pd.DataFrame(values).groupby(of_well)
        self.means, counts = groups.mean().to_numpy(), groups.count().to_numpy()
        repeats = np.maximum(counts - 1, 0).sum(axis=0)
        scatter = np.nansum((values - self.means[of_well]) ** 2, axis=0)
        noise = scatter / np.where(repeats >= _FEWEST_REPEATS, repeats, np.nan)
        self.ceiling = np.maximum(1 - column_means(noise / np.where(counts, counts, np.nan)) / variances(self.means), 0)

    def scores(self, solver: str, predicted: Floats, low: Floats, high: Floats) -> pd.DataFrame:
        r2 = r_squared(self.means, predicted)
        within = (low[self.of_well] <= self.values) & (self.values <= high[self.of_well])
        return pd.DataFrame(
            {
                "solver": solver,
                "response": self.names,
                "communities": (~np.isnan(self.means)).sum(axis=0),
                "r2": r2,
                "prediction_score": 1 / (2 - r2),
                "rmse": np.sqrt(column_means((predicted - self.means) ** 2)),
                "coverage": column_means(np.where(np.isnan(self.values), np.nan, within)),
                "noise_ceiling": self.ceiling,
                "verdict": judge(self.means, r2),
            }
        )

    def beside(self, solver: str, labels: Mapping[str, Any], ends: Floats) -> pd.DataFrame:
        response, row = np.nonzero(~np.isnan(self.means.T))
        columns = {"solver": solver, "response": np.array(self.names)[response]}
        columns |= {name: values[row] for name, values in labels.items()}
        values = zip(("measured", "predicted", "low", "high"), (self.means, *ends), strict=True)
        return pd.DataFrame(columns | {name: part[row, response] for name, part in values})


def _summary(scores: pd.DataFrame, held_out: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    summary = scores.groupby("solver", sort=False, as_index=False).agg(
        median_r2=("r2", "median"), mean_prediction_score=("prediction_score", "mean"), coverage=("coverage", "mean")
    )
    merits = scores["prediction_score"].dropna().to_numpy().reshape(len(summary), -1)
    if merits.shape[1] == 1:
        # The paper pairs by response. One response is one pair, which can show nothing, so pair by community.
        scored = held_out[held_out["response"].isin(scores.dropna(subset="r2")["response"])]
        merits = -((scored["predicted"] - scored["measured"]).to_numpy().reshape(len(summary), -1) ** 2)
    return summary.assign(p_first_is_better=[np.nan, *(paired_test(merits[0] - other, rng) for other in merits[1:])])


def paired_test(differences: Floats, rng: np.random.Generator) -> float:
    """Return the one-sided P-value that paired differences have a mean above 0, as in the paper's Table 1.

    Every assignment of signs is tried for up to 16 pairs, and a random sample of them for more.
    """
    if len(differences) < 2:
        return np.nan
    from scipy.stats import permutation_test

    tries = _PERMUTATIONS if len(differences) <= 100 else 4999
    settings: dict[str, Any] = {"permutation_type": "samples", "alternative": "greater", "batch": 256, "rng": rng}
    return float(permutation_test((differences,), np.mean, n_resamples=tries, **settings).pvalue)
