"""Checks of simulators."""

import tempfile
from pathlib import Path

import numpy as np

from designer.contracts.simulators import HasPool, HasTimeCourses, Outcome, PoolOptions, Simulator, strain_names
from designer.data.arrays import Bools
from designer.files.output import write_file
from designer.files.records import record_text
from designer.testing.suite import (
    LARGE,
    SMALL,
    NotApplicable,
    Suite,
    able,
    require,
    require_shape,
    require_unbatched,
    same,
    some_communities,
)


class SimulatorSuite(Suite[Bools]):
    """Checks of a simulator, on its own pool."""

    contract = Simulator

    def inputs(self, size: int) -> Bools:
        return _with_blank(len(self.subject.strains))

    def answer(self, subject: Simulator, inputs: Bools) -> Outcome:
        absent, outcome = ~inputs, subject.simulate(inputs)
        strain_names(subject.strains)
        require(isinstance(outcome, Outcome), "simulate() must return a designer.plugin.Outcome.")
        require_shape(outcome.abundances, inputs.shape, "simulate()'s abundances", "communities, strains")
        require(
            np.isnan(outcome.abundances).all()
            or (np.isfinite(outcome.abundances).all() and outcome.abundances.min() >= 0),
            "Abundances must be finite and not negative, the empty community's too.",
        )
        require(not np.nan_to_num(outcome.abundances)[absent].any(), "Give 0 for a strain that was not inoculated.")
        for name, values in outcome.functions.items():
            require_shape(values, (len(inputs),), f"The function '{name}'", "communities,")
        return outcome

    def check_batching(self) -> None:
        """An outcome depends only on its own community."""
        communities = self.inputs(SMALL)
        whole = self.subject.simulate(communities)
        alone = [self.subject.simulate(community[None]) for community in communities]
        require_unbatched(whole.abundances, np.vstack([one.abundances for one in alone]), "An abundance")
        for name, values in whole.functions.items():
            require_unbatched(values, np.concatenate([one.functions[name] for one in alone]), f"The function '{name}'")

    def check_large_pool(self) -> None:
        """With PoolOptions, it draws and simulates 70 strains."""
        if not issubclass(self.method.options, PoolOptions) or "pool" in self.options:
            raise NotApplicable("its pool has a fixed size")
        large = self.method.create({**self.options, "strains": LARGE})
        require(len(large.strains) == LARGE, "It ignores the option strains. Take the pool from options.names().")
        self.answer(large, _with_blank(LARGE))

    def check_time_courses(self) -> None:
        """A HasTimeCourses simulator starts from the amounts that it is given."""
        start = self.inputs(SMALL) * able(self.subject, HasTimeCourses).inoculum * 0.5
        courses = self.subject.time_courses(start.copy(), np.array([0, 0.5, 2]))
        require_shape(
            courses.abundances, (len(start), 3, start.shape[1]), "time_courses()", "communities, times, strains"
        )
        require(np.allclose(courses.abundances[:, 0], start), "At time 0, time_courses() must give the start.")
        for name, values in courses.functions.items():
            require_shape(values, (len(start), 3), f"The function '{name}'", "communities, times")

    def check_saved_pool(self) -> None:
        """A HasPool simulator is the same world when its pool is read back."""
        first = able(self.method.create({}), HasPool)
        communities = _with_blank(len(first.strains))
        with tempfile.TemporaryDirectory() as folder:
            path = write_file(Path(folder) / "pool.json", record_text(first.pool))
            again = self.method.create({"pool": path})
        require(
            same(first.simulate(communities), again.simulate(communities)),
            "The saved pool gives other outcomes. Put every parameter in it, and read it from the option pool.",
        )


def _with_blank(size: int) -> Bools:
    return np.vstack([some_communities(8, size), np.zeros(size, dtype=bool)])
