"""Any solver as a scikit-learn regressor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from designer.data.arrays import Bools, Floats
from designer.data.measurements import Measurements
from designer.data.pool import Pool, split_community
from designer.data.scaling import Scaling, scale_wells
from designer.errors import InputError
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.landscape.scores import r_squared


class LandscapeRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts responses from the strains that were inoculated.

    ``X`` has a 0/1 column per strain, or is one column of names such as ``A+B``. ``y`` has one or more columns, with
    NaN for unmeasured. A column of a DataFrame or a Series that is named after a strain is its abundance, which is
    predicted as 0 where the strain is absent; any other is a function.

    Parameters
    ----------
    solver, basis, options
        As on the command line.
    strains
        The pool. Default: the columns of ``X``, or the strains that it names, which a small training fold may not
        all hold.
    scale
        ``as-given``, or ``fractions`` to fit and predict abundances as shares of their well.

    Attributes
    ----------
    landscape_
        The fit, for bands and for `explain`.
    """

    def __init__(
        self,
        solver: str = ModelChoice().solver,
        basis: str = ModelChoice().basis,
        options: dict[str, Any] | None = None,
        strains: Sequence[str] | None = None,
        scale: str = "as-given",
        seed: int = 0,
    ) -> None:
        self.solver, self.basis, self.options = solver, basis, options
        self.strains, self.scale, self.seed = strains, scale, seed

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the landscape. Rows with the same community are replicates."""
        check_consistent_length(X, y)
        self.pool_, communities = self._communities(X, None)
        values = _matrix(y)
        given = pd.DataFrame(y).columns
        self.responses_ = [name if isinstance(name, str) else f"y{name}" for name in given]
        self.single_ = np.ndim(y) == 1
        wells, functions = Measurements.unread(self.pool_, communities), {}
        for name, column in zip(self.responses_, values.T, strict=True):
            if name in self.pool_:
                wells.abundances[:, self.pool_.index(name)] = column
            else:
                functions[name] = column
        scaled = scale_wells(replace(wells, functions=functions), Scaling().changed("Scaling", scale=self.scale))
        self.landscape_ = fit(scaled, ModelChoice().overridden(self.solver, self.basis, self.options), self.seed)
        return self

    def predict(self, X: Any) -> Floats:
        """Return predictions in the shape of ``y``."""
        predicted = np.nan_to_num(self._predicted(X))
        return predicted[:, 0] if self.single_ else predicted

    def score(self, X: Any, y: Any) -> float:
        """Return the mean R2 of the responses, each over the rows where it exists and was measured."""
        predicted = self._predicted(X)
        return float(np.nanmean(r_squared(np.where(np.isnan(predicted), np.nan, _matrix(y)), predicted)))

    def _predicted(self, X: Any) -> Floats:
        check_is_fitted(self)
        predicted = self.landscape_.predict(self._communities(X, self.pool_)[1])
        return predicted[:, [self.landscape_.wells.index(name) for name in self.responses_]]

    def _communities(self, X: Any, pool: Pool | None) -> tuple[Pool, Bools]:
        cells = np.asarray(X, dtype=object)
        if cells.ndim and cells.size == len(cells) and all(isinstance(cell, str) for cell in cells.flat):
            named = {name for cell in cells.flat for name in split_community(cell)}
            pool = pool or Pool(tuple(sorted(named) if self.strains is None else self.strains))
            return pool, pool.communities(cells.flat)
        matrix = validate_data(self, X.toarray() if hasattr(X, "toarray") else X, reset=pool is None)
        if not np.isin(matrix, (0, 1)).all():
            raise InputError("X holds values other than 0 and 1. Give 1 for a strain that was inoculated, else 0.")
        unnamed = [f"x{place}" for place in range(matrix.shape[1])] if self.strains is None else self.strains
        pool = pool or Pool(tuple(getattr(self, "feature_names_in_", unnamed)))
        if len(pool) != matrix.shape[1]:
            raise InputError(f"X has {matrix.shape[1]} columns for {len(pool)} strains. Give it one for each.")
        return pool, matrix.astype(bool)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def _matrix(y: Any) -> Floats:
    return np.asarray(check_array(pd.DataFrame(y), dtype=float, ensure_all_finite="allow-nan", input_name="y"))
