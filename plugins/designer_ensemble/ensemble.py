"""The solver ``ensemble``."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from designer.plugin import Basis, Bools, Floats, Ints, State, TrainingData, create
from designer_ensemble import ReplicatorOptions
from designer_ensemble.posterior import Posterior, nested, section
from designer_ensemble.replicator import Replicator, has_compositions

_MOST_FRACTIONS, _MOST_AMOUNTS = 2000, 120_000
"""Past so many measured abundances, fitting each strain alone costs more than the replicator and adds nothing."""
_TWENTIETHS = 20
_LEAST_SHARE = 0.1
_TEMPER = 0.4
"""Errors have heavy tails, so a community is worth less evidence than a normal likelihood would give it."""


def blend(held_out: Floats, values: Floats, weights: Floats, doubts: list[float]) -> Floats:
    """Return the share of each model, from their (models, communities, responses) held-out predictions.

    The first model leads; ``doubts`` are the prior log-odds against each of the others.
    The shares are the posterior mean over a grid of blends. Picking the best blend instead would chase noise.
    """
    grid = np.array([mix for mix in product(range(_TWENTIETHS + 1), repeat=len(held_out)) if sum(mix) == _TWENTIETHS])
    grid = grid / _TWENTIETHS
    errors = np.nan_to_num(held_out - values) * np.sqrt(weights)
    squares = np.einsum("gm,mkr,gk->gr", grid, np.einsum("mcr,kcr->mkr", errors, errors), grid)
    # Without a floor, a strain that never survives would decide everything for whichever model gives exactly 0.
    squares += 0.05 * squares.mean() + 1e-300
    counts = (weights > 0).sum(axis=0)
    # The strains of a well err together, so the evidence is that of the communities, not of the values.
    evidence = _TEMPER * (weights > 0).any(axis=1).sum() / 2
    score = -grid[:, 1:] @ doubts - evidence * np.log(squares) @ counts / max(counts.sum(), 1)
    belief = np.exp(score - score.max())
    shares = belief @ grid / belief.sum()
    # A small share would slow every prediction for no gain.
    shares[1:] *= shares[1:] >= _LEAST_SHARE
    return np.asarray(shares / shares.sum())


class _Entry(NamedTuple):
    """A solver that may earn a share of some responses, and the prior log-odds against it."""

    solver: str
    options: dict[str, Any]
    columns: Ints
    doubt: float

    def create(self) -> Any:
        return create("solver", self.solver, self.options)


def _entries(data: TrainingData) -> dict[str, _Entry]:
    """Name the rivals that are worth their time. The lasso is doubted most: its held-out errors chose its penalty."""
    abundances, functions = np.flatnonzero(data.is_abundance), np.flatnonzero(~data.is_abundance)
    strains, jointly = len(data.strains), has_compositions(data)
    measured = np.count_nonzero(data.weights[:, abundances])
    if jointly and measured > (_MOST_FRACTIONS if data.fractions else _MOST_AMOUNTS):
        abundances = abundances[:0]
    own_order, order = (3, None) if strains <= 12 else (2, 3 if strains <= 30 else 2)
    entries = {
        "gp": _Entry("gp", {}, abundances if jointly else abundances[:0], 2),
        "lasso-abundances": _Entry("lasso", {"max_order": own_order}, abundances, 10),
        "lasso-functions": _Entry("lasso", {"max_order": order}, functions, 5),
    }
    return {name: entry for name, entry in entries.items() if len(entry.columns)}


@dataclass(frozen=True)
class Rival:
    """A model of the responses in ``columns``, and its share in each of them."""

    model: Any
    columns: Ints
    shares: Floats


@dataclass(frozen=True)
class EnsembleModel(Posterior):
    """The leading model, moved towards each rival by that rival's share. Draws keep the leader's spread."""

    leader: Posterior
    rivals: dict[str, Rival]

    def sample(self, communities: Bools, picks: Ints) -> Floats:
        """Return (1 + picks, communities, responses)."""
        values = self.leader.sample(communities, picks)
        if not self.rivals:
            return values
        others = [rival.model.predict(communities) for rival in self.rivals.values()]
        values += self._pull(values[0], others)
        return self.possible(values, communities)

    def held_out(self) -> Floats:
        """Return (training communities, responses), each predicted without that community."""
        values, others = self.leader.held_out(), [rival.model.held_out() for rival in self.rivals.values()]
        return self.possible(values + self._pull(values, others), self.data.communities)

    def state(self) -> State:
        """Return every model's arrays, and the shares."""
        states = {"leader": self.leader.state()}
        for name, rival in self.rivals.items():
            states[name] = {"shares": rival.shares, **nested({"model": rival.model.state()})}
        return nested(states)

    def _pull(self, values: Floats, others: list[Floats]) -> Floats:
        pull = np.zeros_like(values)
        for rival, predicted in zip(self.rivals.values(), others, strict=True):
            pull[:, rival.columns] += rival.shares * (predicted - values[:, rival.columns])
        return pull


@dataclass(frozen=True)
class Ensemble:
    """Fits the replicator and its rivals, and blends them: abundances together, and each function by itself."""

    options: ReplicatorOptions

    def fit(self, data: TrainingData, basis: Basis, rng: np.random.Generator) -> EnsembleModel:
        """Learn from ``data``."""
        leader = Replicator(self.options).fit(data, basis, rng)
        own, entries, rivals, held_out = leader.held_out(), _entries(data), {}, {}
        for name, entry in entries.items():
            model = entry.create().fit(data.columns(entry.columns), basis, rng)
            rivals[name] = Rival(model, entry.columns, np.zeros(len(entry.columns)))
            held_out[name] = own.copy()
            held_out[name][:, entry.columns] = model.held_out()
            leader.possible(held_out[name], data.communities)

        for group in data.response_groups():
            names = [name for name, rival in rivals.items() if group[0] in rival.columns]
            predicted = np.array([own[:, group], *(held_out[name][:, group] for name in names)])
            doubts = [entries[name].doubt for name in names]
            shares = blend(predicted, data.values[:, group], data.weights[:, group], doubts)
            for name, share in zip(names, shares[1:], strict=True):
                rivals[name].shares[np.isin(rivals[name].columns, group)] = share
        return EnsembleModel(data, leader, {name: rival for name, rival in rivals.items() if rival.shares.any()})

    def restore(self, state: State, data: TrainingData, basis: Basis) -> EnsembleModel:
        """Rebuild the model that gave ``state``."""
        rivals = {}
        for name, entry in _entries(data).items():
            if kept := section(state, name):
                model = entry.create().restore(section(kept, "model"), data.columns(entry.columns), basis)
                rivals[name] = Rival(model, entry.columns, kept["shares"])
        return EnsembleModel(data, Replicator(self.options).restore(section(state, "leader"), data, basis), rivals)
