"""The contract for choosing communities: what a strategy is told, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from designer.data.arrays import Bools, Floats
from designer.errors import PluginError


class Candidates(Protocol):
    """The communities that may be chosen: allowed, not measured and not pending. Often too many to list."""

    def sample(self, count: int, rng: np.random.Generator, *, spread: bool = False) -> Bools:
        """Return up to ``count`` distinct candidates, all about equally likely, or ``spread`` over richness."""

    def near(self, communities: Bools, count: int, rng: np.random.Generator) -> Bools:
        """Return up to ``count`` distinct candidates that differ from one of ``communities`` by a strain or two."""

    def search(self, score: Callable[[Bools], Floats], rng: np.random.Generator) -> tuple[Bools, Floats]:
        """Look through the whole space for high scores; return every candidate visited, and its score.

        ``score`` gives (communities,) values, or (k, communities) to pursue k maxima at once.
        """


class Fit(Protocol):
    """What the measurements so far say about every response."""

    @property
    def responses(self) -> Sequence[str]:
        """The responses' names."""

    @property
    def noise(self) -> Floats:
        """(responses,) the standard deviation of one new well, in the units of `draws`."""

    def draws(self, communities: Bools, count: int) -> Floats:
        """Return (count, communities, responses) plausible landscapes, the same ones on every call.

        Each response is in units of its measured standard deviation, and an absent strain is 0.
        """


class Aim(Protocol):
    """What the measurements so far say about the goal, as one score for which higher is better."""

    @property
    def noise(self) -> float:
        """The standard deviation of one new well's score."""

    @property
    def measured(self) -> tuple[Bools, Floats]:
        """The communities whose score is known, and those scores."""

    def expected(self, communities: Bools) -> Floats:
        """Return the (communities,) scores of the predicted responses."""

    def draws(self, communities: Bools, count: int) -> Floats:
        """Return (count, communities) scores in plausible landscapes, the same ones on every call."""


@dataclass(frozen=True)
class Situation:
    """What a strategy is told. Communities are read-only (communities, strains) matrices.

    A strategy that reads `fit` or `aim` announces it with ``Method(..., needs=(Fit,))`` or ``needs=(Aim,)``.
    Until there are measurements to meet that need, the core chooses a balanced plate in its place.
    """

    strains: tuple[str, ...]
    candidates: Candidates
    measured: Bools
    pending: Bools
    _fit: Fit | None = None
    _aim: Aim | None = None

    @property
    def fit(self) -> Fit:
        """The fitted landscape."""
        if self._fit is None:
            raise PluginError("A strategy asked for the fit when there is none. Give its Method needs=(Fit,).")
        return self._fit

    @property
    def aim(self) -> Aim:
        """The goal, on the fitted landscape."""
        if self._aim is None:
            raise PluginError("A strategy asked for the aim when there is none. Give its Method needs=(Aim,).")
        return self._aim


@runtime_checkable
class Strategy(Protocol):
    """Chooses a plate as one batch."""

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, Sequence[str]]:
        """Return ``count`` distinct candidates, and a few words on why each was chosen. There are always enough."""


@runtime_checkable
class RatesPlates(Protocol):
    """A strategy that can compare whole plates, which lets it steer a multichannel design."""

    def rate(self, situation: Situation, communities: Bools, plates: Bools) -> Floats:
        """Return (plates,) ratings, higher for better; each row of ``plates`` marks some of ``communities``."""
