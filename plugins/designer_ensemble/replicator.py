"""The solver ``replicator``."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from designer.plugin import Basis, Bools, Floats, Ints, State, TrainingData
from designer_ensemble import ReplicatorOptions
from designer_ensemble.adam import Reals
from designer_ensemble.dynamics import Dynamics
from designer_ensemble.gp import Gp, tilt_of
from designer_ensemble.kernel import describe
from designer_ensemble.members import Examples, fit_members
from designer_ensemble.posterior import NO_DRAWS, Posterior, chunks, nested, section
from designer_ensemble.process import Processes


def _totals(data: TrainingData) -> Floats:
    """Return each community's summed abundance, NaN unless all its strains were measured."""
    return np.asarray(np.where(data.communities, np.maximum(data.values[:, data.is_abundance], 0), 0).sum(axis=1))


def has_compositions(data: TrainingData) -> bool:
    """Say whether at least half of the abundances come from wells in which every strain was measured."""
    measured = (~np.isnan(data.values[:, data.is_abundance])).sum(axis=1)
    return bool(measured.any() and 2 * measured[_totals(data) > 0].sum() >= measured.sum())


@dataclass(frozen=True)
class ReplicatorModel(Posterior):
    """Members predict the composition, from which processes predict the functions.

    Abundances that are not fractions are shares times the well's total, which is the first of the processes.
    """

    members: Reals
    held_out_shares: Floats
    processes: Processes

    @cached_property
    def _dynamics(self) -> Dynamics:
        return Dynamics(self.members, len(self.data.strains))

    def sample(self, communities: Bools, picks: Ints) -> Floats:
        """Return (1 + picks, communities, responses)."""
        shares = self._dynamics.compositions(communities)
        mean = shares.mean(axis=0)
        functions = self.processes.sample(describe(communities, mean), picks)
        return self._joined(np.concatenate([mean[None], shares[picks % len(shares)]]), functions, communities)

    def held_out(self) -> Floats:
        """Return (training communities, responses), each predicted without that community."""
        return self._joined(self.held_out_shares, self.processes.held_out, self.data.communities)

    def state(self) -> State:
        """Return the members' and the processes' arrays."""
        return {"members": self.members, "shares": self.held_out_shares, **nested({"gp": self.processes.state()})}

    def _joined(self, shares: Reals, functions: Floats, communities: Bools) -> Floats:
        if not self.data.fractions:
            shares, functions = shares * functions[..., :1], functions[..., 1:]
        return self.possible(np.concatenate([shares, functions], axis=-1), communities)


@dataclass(frozen=True)
class Replicator:
    """Fits all strains at once. Without compositions to learn from, it is the solver ``gp``."""

    options: ReplicatorOptions

    def fit(self, data: TrainingData, basis: Basis, rng: np.random.Generator) -> Posterior:
        """Learn from ``data``."""
        if not has_compositions(data):
            return Gp(self.options).fit(data, basis, rng)
        strains, totals = len(data.strains), _totals(data)
        weights = data.weights[:, :strains].sum(axis=1) / np.maximum(data.communities.sum(axis=1), 1)
        shares = np.nan_to_num(data.values[:, :strains]).clip(0) / np.where(totals > 0, totals, 1)[:, None]
        examples = Examples(data.communities, shares, weights * (totals > 0))
        members, fitted, held_out = fit_members(examples, self.options.members, rng)

        values, precisions = data.values[:, strains:], data.weights[:, strains:]
        if not data.fractions:
            values, precisions = np.column_stack([totals, values]), np.column_stack([weights, precisions])
        processes = Processes.fit(describe(data.communities, fitted), values, precisions, tilt_of(basis), rng)
        # A new community's composition is less well known than a fitted one's, and so are its functions.
        for rows in chunks(len(data)):
            new, known = (describe(data.communities[rows], part[rows]) for part in (held_out, fitted))
            processes.held_out[rows] += (processes.sample(new, NO_DRAWS) - processes.sample(known, NO_DRAWS))[0]
        return ReplicatorModel(data, members, held_out, processes)

    def restore(self, state: State, data: TrainingData, basis: Basis) -> Posterior:
        """Rebuild the model that gave ``state``."""
        if not has_compositions(data):
            return Gp(self.options).restore(state, data, basis)
        return ReplicatorModel(data, state["members"], state["shares"], Processes.restore(section(state, "gp")))
