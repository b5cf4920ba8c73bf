"""What a campaign is for, and the score that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from designer.data.arrays import Bools, Floats
from designer.data.pool import Pool
from designer.data.settings import Settings
from designer.data.wells import Wells
from designer.errors import InputError, find_name, listed

DIVERSITY = "diversity"
"""The effective number of strains, exp(Shannon index); a goal can name it like a response."""
COMPOSITION = "composition"
"""The name, for weights, of all the targets that are set on strains."""

_MISS_PENALTY = 20.0
"""Missing a threshold by one standard deviation costs this many standard deviations of the aims."""

Names = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Goal(Settings):
    """What to look for. With nothing set, the goal is to learn the whole landscape."""

    maximize: Names = Field(default_factory=list)
    """Responses to raise: functions, strains, or "diversity"."""
    minimize: Names = Field(default_factory=list)
    """Responses to lower. A strain named anywhere in the goal is put in every community."""
    target: dict[str, float] = Field(default_factory=dict)
    """Values to come close to. Targets on strains count together, as one composition."""
    at_least: dict[str, float] = Field(default_factory=dict)
    """Thresholds that responses must reach."""
    at_most: dict[str, float] = Field(default_factory=dict)
    """Thresholds that responses must stay under."""
    weights: dict[str, PositiveFloat] = Field(default_factory=dict)
    """How much one standard deviation of each aim counts, by response or "composition". Default: 1."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        aims = [*self.maximize, *self.minimize, *self.target]
        folded = [name.casefold() for name in aims]
        if any(not name.strip() for name in self.responses):
            raise ValueError("a response's name is empty")
        if twice := [name for name in aims if folded.count(name.casefold()) > 1]:
            raise ValueError(f"'{twice[0]}' has more than one aim; maximize it, minimize it or give it a target")
        for name in self.weights:
            if name.casefold() not in folded and not (self.target and name.casefold() == COMPOSITION):
                raise ValueError(f"'{name}' has a weight, but is not maximized, minimized or given a target")
        ceilings = {name.casefold(): value for name, value in self.at_most.items()}
        for name, floor in self.at_least.items():
            if floor > (ceiling := ceilings.get(name.casefold(), floor)):
                raise ValueError(f"'{name}' cannot be at least {floor:g} and at most {ceiling:g}")
        return self

    @property
    def responses(self) -> list[str]:
        """The responses that the goal names, each once."""
        names = [*self.maximize, *self.minimize, *self.target, *self.at_least, *self.at_most]
        return list({name.casefold(): name for name in names}.values())

    @property
    def is_learning(self) -> bool:
        """Whether the goal is to learn the whole landscape."""
        return not self.responses

    def without_thresholds(self) -> Self:
        """Return the goal with only its aims."""
        return self.model_copy(update={"at_least": {}, "at_most": {}})

    @property
    def folded_weights(self) -> dict[str, float]:
        """The weights, by case-folded name."""
        return {name.casefold(): weight for name, weight in self.weights.items()}

    def describe(self) -> str:
        """Say the goal in one line."""
        weights = {name: f" (weight {weight:g})" for name, weight in self.folded_weights.items()}
        parts = [f"maximize {name}{weights.get(name.casefold(), '')}" for name in self.maximize]
        parts += [f"minimize {name}{weights.get(name.casefold(), '')}" for name in self.minimize]
        parts += [f"bring {name} to {value:g}{weights.get(name.casefold(), '')}" for name, value in self.target.items()]
        parts += [f"keep {name} at least {value:g}" for name, value in self.at_least.items()]
        parts += [f"keep {name} at most {value:g}" for name, value in self.at_most.items()]
        return ", ".join(parts) or "learn the whole landscape"

    def check(self, pool: Pool, functions: Sequence[str] | None = None, *, fractions: bool = False) -> None:
        """Refuse unknown names, unless ``functions`` is None (none measured yet), and impossible ``fractions``."""
        for name in self.responses if functions is not None else ():
            find_name(name, [*pool.strains, *(functions or ()), DIVERSITY], "strain or a measured function")
        if weighted := [name for name in self.target if name in pool and name.casefold() in self.folded_weights]:
            raise InputError(f"The target on {weighted[0]} is part of one composition. Weight '{COMPOSITION}' instead.")
        for values in (self.target, self.at_least, self.at_most) if fractions else ():
            shares = {name: value for name, value in values.items() if name in pool}
            too_much = values is not self.at_most and sum(shares.values()) > 1.02
            if too_much or any(not 0 <= value <= 1 for value in shares.values()):
                raise InputError(
                    f"The goal asks for {listed(f'{name} = {value:g}' for name, value in shares.items())}, but "
                    "abundances are fractions, which add up to 1. Write 0.25 for 25%."
                )

    def unmeasured(self, wells: Wells) -> list[str]:
        """Name the goal's responses for which ``wells`` hold no value."""
        return [name for name in self.responses if not is_measured(wells, name)]


def is_measured(wells: Wells, name: str) -> bool:
    """Say whether any well has a value for a response, or for the diversity."""
    known = {response.name.casefold() for response in wells.responses}
    if wells.has_abundances:
        known.add(DIVERSITY)
    if name.strip().casefold() not in known:
        return False
    return not np.isnan(response_values(wells, name, wells.values, wells.communities)).all()


def is_derived(wells: Wells, name: str) -> bool:
    """Say whether ``name`` is the diversity of the abundances; a measured column of that name comes first."""
    return name.casefold() == DIVERSITY and all(known.name.casefold() != DIVERSITY for known in wells.responses)


def response_values(wells: Wells, name: str, values: Floats, communities: Bools) -> Floats:
    """Take one response, or the diversity, from ``values`` shaped (..., communities, responses of ``wells``)."""
    if not is_derived(wells, name):
        return values[..., wells.index(name)]
    amounts = np.where(communities, values[..., : communities.shape[1]], 0)
    shares = amounts / np.maximum(amounts.sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray(np.exp(-(shares * np.log(np.maximum(shares, 1e-300))).sum(axis=-1)))


@dataclass(frozen=True)
class Objective:
    """A goal as arithmetic on responses, each (..., communities, responses), with ``wells`` setting their scales.

    One aim scores in its own units. Several add up, each times its weight and over its measured standard
    deviation. A missed threshold is a steep penalty; thresholds alone score by the narrowest margin.
    """

    goal: Goal
    wells: Wells

    def aims(self, values: Floats, communities: Bools) -> dict[str, Floats]:
        """Return each aim in its own units, signed so that higher is better."""
        aims = {name: self._take(name, values, communities) for name in self.goal.maximize}
        aims |= {name: -self._take(name, values, communities) for name in self.goal.minimize}
        gaps = {name: self._take(name, values, communities) - value for name, value in self.goal.target.items()}
        aims |= {name: -np.abs(gap) for name, gap in gaps.items() if name not in self.wells.pool}
        if of_strains := [gap for name, gap in gaps.items() if name in self.wells.pool]:
            aims[COMPOSITION] = -np.linalg.norm(of_strains, axis=0)
        return aims

    def margin(self, values: Floats, communities: Bools) -> Floats:
        """Return the narrowest margin over the thresholds, in standard deviations: negative when one is missed."""
        margin = np.full(values.shape[:-1], np.inf)
        for sign, thresholds in ((1, self.goal.at_least), (-1, self.goal.at_most)):
            for name, threshold in thresholds.items():
                scale = spread(self._take(name, self.wells.values, self.wells.communities))
                margin = np.minimum(margin, sign * (self._take(name, values, communities) - threshold) / scale)
        return margin

    def score(self, values: Floats, communities: Bools) -> Floats:
        """Return (..., communities) scores, higher for better, and NaN where a response is missing."""
        aims, margin = self.aims(values, communities), self.margin(values, communities)
        if not aims:
            return margin
        scales = self.scales()
        shares = np.array([self.goal.folded_weights.get(name.casefold(), 1.0) for name in aims])
        total = np.average([aims[name] / scales[name] for name in aims], axis=0, weights=shares)
        unit = next(iter(scales.values())) if len(aims) == 1 else 1.0
        return np.asarray(unit * (total + _MISS_PENALTY * np.minimum(margin, 0)))

    def scales(self) -> dict[str, float]:
        """Return each aim's standard deviation over the wells."""
        return {name: spread(aim) for name, aim in self.aims(self.wells.values, self.wells.communities).items()}

    def _take(self, name: str, values: Floats, communities: Bools) -> Floats:
        return response_values(self.wells, name, values, communities)


def spread(values: Floats) -> float:
    """Return the standard deviation of the values that exist, or 1 where they give no scale."""
    known = values[~np.isnan(values)]
    return float(known.std()) if len(known) and np.ptp(known) > 0 else 1.0
