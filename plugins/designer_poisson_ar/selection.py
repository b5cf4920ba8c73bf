"""Choosing the penalty: by held-out subjects or blocks of time, or as the paper does."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from designer.plugin import Bools, Floats, Ints, count_log_likelihood, distinct
from designer_poisson_ar.glm import NotConvergedError, Path, Problem
from designer_poisson_ar.kernel import GAUSSIAN

PAPER_ALPHAS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_STEPS, _FIRST_STEPS = 25, 10


@dataclass(frozen=True)
class Choice:
    """A problem, its penalties down to the chosen one, and each fold's held-out deviance there."""

    problem: Problem
    penalties: Floats
    held_out: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def path(self) -> Path:
        """The fit to all rows; its last step is the chosen model."""
        path = self.problem.path(self.penalties)
        if len(path.etas) < len(self.penalties):
            raise NotConvergedError("the chosen model did not converge")
        shift = self.problem.calibration(path.etas, np.ones(len(self.problem.y)))
        return replace(path, intercepts=path.intercepts + np.ravel(shift), etas=path.etas + shift)

    @property
    def size(self) -> int:
        """The number of coefficients, the intercept included."""
        return 1 + int(np.count_nonzero(self.path.coefficients[-1]))

    def dispersion(self) -> float:
        """Pearson's estimate of the dispersion."""
        problem, mean = self.problem, self.problem.mean(self.path.etas[-1])
        variance = 1.0 if problem.overdispersion == GAUSSIAN else mean + 1e-12
        return float(((problem.y - mean) ** 2 / variance).sum() / max(len(mean) - self.size, 1))

    def aic(self, dispersion: float = 1.0) -> float:
        """Akaike's criterion; ``dispersion`` makes it the quasi-likelihood form."""
        y, mean = self.problem.y, self.problem.mean(self.path.etas[-1])
        if self.problem.overdispersion == GAUSSIAN:
            return float(2 * self.size + len(y) * np.log(((y - mean) ** 2).mean() + 1e-300))
        likelihood = count_log_likelihood(y, mean + 1e-300, self.problem.overdispersion).sum()
        return float(2 * self.size - 2 * likelihood / dispersion)

    def stability(self, subjects: Ints, resamples: int, rng: np.random.Generator) -> Floats:
        """The (2, columns) shares of half-samples in which each coefficient is negative, and positive.

        Whole subjects are drawn when there are six or more, and otherwise stretches of time.
        """
        units = np.unique(subjects, return_inverse=True)[1]
        if units.max() < 5:
            units = np.arange(len(units)) * min(20, len(units)) // len(units)
        kept = np.zeros((2, len(self.problem.factors)))
        coarse = self.penalties[::-4][::-1]
        for _ in range(resamples):
            half = rng.permutation(units.max() + 1) <= units.max() // 2
            path = self.problem.path(coarse, half[units].astype(float))
            if len(path.etas) == len(coarse):
                kept += [path.coefficients[-1] < 0, path.coefficients[-1] > 0]
        return kept / resamples


def blocked_folds(subjects: Ints, by_subject: bool) -> Bools:
    """Hold out whole subjects when there are three or more, or else five stretches of each one's time.

    Random folds would put a sample's neighbours in the training set, and reward memorising the series.
    """
    _, starts, subject, sizes = np.unique(subjects, return_index=True, return_inverse=True, return_counts=True)
    if by_subject and len(sizes) >= 3:
        fold = subject % 10
    else:
        fold = (np.arange(len(subject)) - starts[subject]) * 5 // sizes[subject]
    return np.asarray(fold == np.unique(fold)[:, None])


def select_blocked(problem: Problem, folds: Bools) -> Choice:
    """Take the largest penalty within one standard error of the best, comparing fold by fold."""
    penalties = problem.penalties(_STEPS if np.any(problem.factors > 0) else 1)
    # Most taxa are at their best early, and the small penalties are the slow ones.
    for steps in (_FIRST_STEPS, _STEPS):
        deviance = problem.held_out(penalties[:steps], folds)
        best = int(np.nan_to_num(deviance.sum(axis=0), nan=np.inf).argmin())
        if best < _FIRST_STEPS - 2:
            break
    excess = deviance - deviance[:, [best]]
    step = int(np.argmax(excess.mean(axis=0) <= _standard_error(excess)))
    return Choice(problem, penalties[: step + 1], deviance[:, step])


def beats(challenger: Choice, incumbent: Floats) -> bool:
    """Say whether a choice lowers the folds' held-out deviance by more than two standard errors.

    Gains are relative, or the subject in which a taxon is most abundant would decide alone.
    """
    gain = (incumbent - challenger.held_out) / (incumbent + challenger.held_out + 1e-300)
    return bool(gain.mean() > 2 * _standard_error(gain))


def significant(choice: Choice, rivals: Ints) -> Bools:
    """Say which chosen columns pass a Wald test at 5% over their number of ``rivals``; 0 exempts a column.

    A penalty that forecasts well admits many small false terms. The test uses the quadratic
    approximation to the unpenalised fit, and drops the weakest term until all pass.
    """
    problem, eta = choice.problem, choice.path.etas[-1]
    kept = np.flatnonzero(np.concatenate([[True], choice.path.coefficients[-1] != 0]))
    doubted, least = np.append(0, rivals) > 0, -ndtri(0.025 / np.append(1, rivals.clip(min=1)))
    mean = problem.mean(eta)
    weights = np.ones(len(eta)) if problem.overdispersion == GAUSSIAN else mean / (1 + problem.overdispersion * mean)
    root = np.sqrt(weights + 1e-12)
    working = root * (eta - problem.offset) + problem.slope(eta) / root
    while doubted[kept].any():
        x = root[:, None] * problem.columns.standard[:, kept]
        inverse = np.linalg.inv(x.T @ x + 1e-9 * weights.sum() * np.eye(len(kept)))
        estimate = inverse @ (working @ x)
        noise = np.sum((working - x @ estimate) ** 2) / max(len(eta) - len(kept), 1)
        scores = np.where(
            doubted[kept], np.abs(estimate) / np.sqrt(noise * np.diag(inverse) + 1e-300) / least[kept], np.inf
        )
        if scores.min() >= 1 and len(kept) < len(eta):
            break
        kept = np.delete(kept, scores.argmin())
    return (np.isin(np.arange(len(doubted)), kept) & doubted)[1:]


def _standard_error(by_fold: Floats) -> Floats:
    return np.asarray(by_fold.std(axis=0, ddof=1) / np.sqrt(len(by_fold)))


def repeated_folds(n: int, repeats: int, rng: np.random.Generator) -> tuple[Bools, Ints]:
    """Draw repeats of 10 random folds: the distinct folds, and (repeats, folds) indices into them.

    With few rows most folds recur, and each needs fitting only once.
    """
    labels = rng.permuted(np.tile(np.arange(n) % 10, (repeats, 1)), axis=1)
    folds, places = distinct((labels[:, None] == np.arange(min(n, 10))[:, None]).reshape(-1, n))
    return folds, places.reshape(repeats, -1)


def select_as_paper(
    problem: Problem, alphas: Sequence[float], repeats: int, quasi: bool, rng: np.random.Generator
) -> Choice:
    """For each alpha, minimise the mean plus the deviation over repeats of the CV deviance; then take the least AIC."""
    n = len(problem.y)
    folds, places = repeated_folds(n, repeats, rng)
    candidates = []
    for alpha in alphas:
        mixed = replace(problem, alpha=alpha)
        penalties = mixed.penalties(100, 0.01 if n < len(problem.factors) else 1e-4)
        penalties = mixed.path(penalties).penalties
        deviance = mixed.held_out(penalties, folds)[places].sum(axis=1)
        usable = np.flatnonzero(np.isfinite(deviance).sum(axis=0) >= max(0.2 * repeats, 2))
        if len(usable):
            scores = np.nanmean(deviance[:, usable], axis=0) + np.nanstd(deviance[:, usable], axis=0, ddof=1)
            candidates.append(Choice(mixed, penalties[: usable[scores.argmin()] + 1]))
    if not candidates:
        raise NotConvergedError("cross-validation did not converge at any penalty")
    dispersion = max(min(choice.dispersion() for choice in candidates), 1.0) if quasi else 1.0
    # Alphas that give the same model differ by rounding; the first then wins.
    return min(candidates, key=lambda choice: round(choice.aic(dispersion), 2))
