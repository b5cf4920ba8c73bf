"""The flags of every command that fits a model, or can use several cores."""

from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from designer.cli import options as shared
from designer.cli.flags import flags_for
from designer.parallel import use_workers

Fitting: TypeAlias = dict[str, Any]
"""The keywords of `designer.load`."""
Cores: TypeAlias = AbstractContextManager[None]


def _fitting(
    solver: shared.Solver = None,
    basis: shared.Basis = None,
    option: shared.MethodOptions = None,
    scale: shared.Scale = None,
    total: shared.Total = None,
    metadata: shared.Metadata = None,
    seed: shared.Seed = 0,
) -> Fitting:
    model = {"solver": solver, "basis": basis, "options": shared.key_values(option)}
    return model | {"scale": scale, "total": total, "metadata": metadata, "seed": seed}


def _cores(workers: shared.Workers = None, scheduler: shared.Scheduler = None) -> Cores:
    return use_workers(workers, scheduler)


with_fitting = flags_for("fitting", _fitting)
"""Decorates a command that has the parameter ``fitting: Fitting``."""
with_cores = flags_for("cores", _cores)
"""Decorates a command that has the parameter ``cores: Cores``, and does its work inside ``with cores:``."""
