"""A fitted series: its tables, forecasts, scores and network."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from designer.contracts.counts import Coefficient, CountModel, ResponseFit
from designer.contracts.registry import create
from designer.data.series import CountSeries
from designer.errors import InputError, counted, listed, notify
from designer.files.output import write_file, write_table
from designer.files.records import read_record, record_text
from designer.files.sheets import PathLike
from designer.files.tables import TableLike, table_name
from designer.series import forecasts
from designer.series.evaluation import Evaluation, evaluate
from designer.series.inputs import Loaded, load_series
from designer.series.network import Network, build_network, group_names
from designer.series.running import Fitted
from designer.series.stored import LeftOut, StoredFit

UNFINISHED = "unfinished.json"
FIT_FILE = "fit.json"
FILES = (FIT_FILE, "taxa.csv", "coefficients.csv", "left_out.csv")


@dataclass(frozen=True)
class Regression:
    """An outcome explained by the taxa of the same sample; ``r2`` is measured on the fitted samples."""

    outcome: str
    status: str
    note: str
    samples: int
    r2: float | None
    intercept: float
    coefficients: pd.DataFrame


def coefficient_table(fits: Iterable[ResponseFit]) -> pd.DataFrame:
    """List the terms of the responses that have a model."""
    rows = [{"response": fit.response, **dict(term)} for fit in fits if fit.has_model for term in fit.coefficients]
    frame = pd.DataFrame(rows, columns=["response", *Coefficient.model_fields]).rename(columns={"value": "coefficient"})
    return frame.astype({"lag": int} | dict.fromkeys(("coefficient", "effect", "effect_at_mean", "stability"), float))


def check_folder(folder: Path) -> None:
    """Refuse to store a fit where it would replace files that are not a fit's."""
    if not (folder / FIT_FILE).exists() and (found := [name for name in FILES if (folder / name).exists()]):
        raise InputError(f"{folder} holds {listed(found)}, which a fit would replace. Choose another folder.")


class SeriesFit:
    """A count model fitted to a series. `designer.fit_series` makes one, and `SeriesFit.open` reads a stored one."""

    def __init__(self, stored: StoredFit) -> None:
        self.stored = stored

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        """Read the fit that is stored in a folder."""
        if not Path(folder, FIT_FILE).is_file():
            raise InputError(f"{folder} holds no finished fit. Run 'designer series fit' with it as --out.")
        if Path(folder, UNFINISHED).exists():
            notify(f"This is the last finished fit in {folder}. To resume the later one, repeat its 'series fit'.")
        return cls(read_record(Path(folder, FIT_FILE), StoredFit))

    def save(self, folder: PathLike) -> None:
        """Store the fit, and copies of its main tables for reading in a spreadsheet."""
        check_folder(Path(folder))
        write_file(Path(folder, FIT_FILE), record_text(self.stored))
        for name, table in zip(FILES[1:], (self.taxa(), self.coefficients(), self.left_out()), strict=True):
            write_table(Path(folder, name), table)

    def __repr__(self) -> str:
        modelled = sum(fit.has_model for fit in self.stored.responses)
        return f"<SeriesFit: {counted(modelled, 'model')} by {self.stored.model}, {len(self.stored.samples):,} samples>"

    @cached_property
    def series(self) -> CountSeries:
        """The fitted data, with every taxon."""
        return self.stored.series()

    @cached_property
    def _model(self) -> CountModel:
        model: CountModel = create("count-model", self.stored.model, self.stored.options)
        return model

    @cached_property
    def _fitted(self) -> Fitted:
        fits = self.stored.responses
        taxa = tuple(fit.response for fit in fits[: len(fits) - len(self.series.outcomes)])
        try:
            return Fitted.restore(self._model, self.series.with_taxa(taxa), self.stored.shared, fits)
        except LookupError as error:
            raise InputError(f"{FIT_FILE} does not agree with itself, at {error}. Fit the series again.") from None

    def summary(self) -> dict[str, Any]:
        """Count what was fitted."""
        taxa, pairs = self.taxa(), sum(bool(one.previous) for one in self.stored.left_out)
        return {
            "model": self.stored.model,
            "subjects": len(set(self.series.subjects)),
            "samples": len(self.series.samples),
            "pairs": int(np.count_nonzero(self.series.earlier)) - pairs,
            "statuses": taxa["status"].value_counts().to_dict(),
            "interactions": int(taxa.loc[~taxa["taxon"].isin(self.series.outcomes), "interactions"].sum()),
            "median_pseudo_r2": float(taxa["pseudo_r2"].dropna().quantile(0.5)),
        }

    def taxa(self) -> pd.DataFrame:
        """A row for every taxon and outcome: its mean, status, pseudo-R2, numbers of terms, and the model's details."""
        rows = {
            fit.response: {
                "status": fit.status,
                "note": fit.note,
                "pseudo_r2": fit.pseudo_r2,
                "terms": len(fit.coefficients),
                "interactions": sum(term.kind == "taxon" for term in fit.coefficients) if fit.has_model else 0,
                "intercept": fit.intercept if fit.has_model else None,
                **fit.details,
            }
            for fit in self.stored.responses
        }
        means = dict(pd.DataFrame(self.series.values, columns=list(self.series.responses)).mean())
        for name in means:
            why = "it is the reference" if name == self.series.reference else "filtered out by --min-reads or --top"
            rows.setdefault(str(name), {"status": "too rare", "note": why, "terms": 0, "interactions": 0})
        frame = pd.DataFrame([{"taxon": name, "mean": means[name], **row} for name, row in rows.items()])
        return frame.astype({"pseudo_r2": float, "intercept": float})

    def coefficients(self) -> pd.DataFrame:
        """A row per term: response, kind, source, lag, coefficient, effect, effect_at_mean and stability."""
        return coefficient_table(self.stored.responses)

    def left_out(self) -> pd.DataFrame:
        """The samples and pairs of samples that were not fitted, and why."""
        return pd.DataFrame(map(dict, self.stored.left_out), columns=list(LeftOut.model_fields))

    def taxonomy(self) -> pd.DataFrame:
        """A row per taxon and a column per rank; there is only ``taxon`` when no taxonomy was given."""
        taxa = pd.Series(self.stored.taxa)
        return pd.DataFrame({"taxon": taxa} | {rank: taxa.map(names) for rank, names in self.stored.taxonomy.items()})

    def covariate_effects(self, rank: str | None = None) -> pd.DataFrame:
        """Each covariate's mean effect on the modelled taxa of each group at a rank; no term counts as no effect."""
        outcomes = self.series.outcomes
        taxa = [fit.response for fit in self.stored.responses if fit.has_model and fit.response not in outcomes]
        groups = pd.Series(group_names(self.stored.taxonomy, rank, taxa), name="group")
        terms = self.coefficients().query("kind == 'covariate'").join(groups, on="response", how="inner")
        table = terms.groupby(["source", "group"])["effect"].agg(affected="size", mean_effect="sum").reset_index()
        table.insert(2, "taxa", table["group"].map(groups.value_counts()))
        table["mean_effect"] /= table["taxa"]
        return table.rename(columns={"source": "covariate"}).sort_values("mean_effect", key=abs, ascending=False)

    def trajectories(self) -> pd.DataFrame:
        """The fitted samples' observed and one-step expected values, for each response that has a model."""
        series = self._fitted.series
        frame = forecasts.one_step(self._fitted, series, self.stored.persistence_overdispersion, first=True)
        rows = np.repeat(np.arange(len(series.samples)), len(series.responses))
        times = pd.to_datetime(series.times, unit="D").round("s") if self.stored.dated else series.times
        frame.insert(1, "subject", np.array(series.subjects)[rows])
        frame.insert(2, "time", times[rows])
        frame.insert(3, "depth", series.depth[rows])
        frame.insert(5, "observed", series.values.ravel())
        modelled = [fit.response for fit in self.stored.responses if fit.has_model]
        return frame[frame["taxon"].isin(modelled)].drop(columns="method").reset_index(drop=True)

    def forecast(self, counts: TableLike, samples: TableLike, *, label: str | None = None) -> pd.DataFrame:
        """Forecast every sample after a subject's first from its earlier ones, at that sample's depth.

        Returns ``sample``, ``taxon``, ``expected``, the 90% band ``low`` and ``high``, and ``method``,
        which is ``persistence`` where there is no model, and ``mean`` where no earlier sample has reads. Subjects
        need not be those that were fitted.
        """
        loaded = self._load(counts, samples, label)
        series, frames = loaded.series, []
        if series.earlier.any():
            frames.append(forecasts.one_step(self._fitted, series, self.stored.persistence_overdispersion))
        if len(loaded.after_empty):
            frames.append(forecasts.from_means(self.series, series, loaded.after_empty))
        blank = {"taxon": series.taxa, "expected": 0.0, "low": 0.0, "high": 0.0, "method": "no reads"}
        frames += [pd.DataFrame({"sample": name} | blank) for name in loaded.empty]
        if not frames:
            raise InputError(
                f"{table_name(samples)}: no subject has two samples. For visits still to come, use --steps or --future."
            )
        return pd.concat(frames, ignore_index=True)

    def forecast_ahead(
        self,
        counts: TableLike,
        samples: TableLike,
        future: int | TableLike,
        *,
        depth: float | None = None,
        seed: int = 0,
        label: str | None = None,
    ) -> pd.DataFrame:
        """Forecast past each subject's last sample, by simulation.

        ``future`` is a number of steps of the usual gap, or a table of subjects, times and the fit's
        covariates. Reads are given at ``depth``, by default each subject's median. The result has
        ``subject``, ``time`` and ``step`` beside the columns of `forecast`.
        """
        loaded = self._load(counts, samples, label)
        plan = forecasts.plan_visits(future, loaded, self.stored.settings, self.series.usual_gap)
        noise = self.stored.persistence_overdispersion
        frame = forecasts.ahead(self._fitted, loaded.series, plan, noise, depth, np.random.default_rng(seed))
        return frame.assign(time=pd.to_datetime(frame["time"], unit="D").dt.round("s")) if loaded.dated else frame

    def evaluate(self) -> Evaluation:
        """Score one-step forecasts of held-out subjects against persistence and against own-lag-only models."""
        stored = self.stored
        return evaluate(self._model, self.series, stored.settings, self._fitted.series.taxa, stored.seed)

    def network(
        self, *, min_effect: float = 0.0, min_stability: float = 0.0, rank: str | None = None, seed: int = 0
    ) -> Network:
        """Return the interactions that pass both thresholds, grouped at ``rank`` if there is a taxonomy."""
        outcomes = self.series.outcomes
        taxa = [fit.response for fit in self.stored.responses if fit.response not in outcomes]
        groups = group_names(self.stored.taxonomy, rank, taxa) if self.stored.taxonomy or rank else None
        return build_network(self.coefficients(), taxa, groups, min_effect, min_stability, seed)

    def _load(self, counts: TableLike, samples: TableLike, label: str | None) -> Loaded:
        settings = self.stored.settings.changed("The forecast", label=label)
        loaded = load_series(counts, samples, settings, self.stored.levels)
        taxa, present = self._fitted.series.taxa, set(loaded.series.taxa)
        missing = [name for name in taxa if name not in present]
        if len(missing) == len(taxa):
            raise InputError(f"The counts hold none of the fitted taxa, such as {listed(taxa, 3)}. Check their names.")
        if missing:
            notify(
                f"The counts lack {counted(len(missing), 'fitted taxon', 'fitted taxa')}, read as 0: {listed(missing)}."
            )
        if loaded.dated != self.stored.dated:
            notify("Times are dates in only one of the fit and these samples; the numbers are taken to be days.")
        return loaded
