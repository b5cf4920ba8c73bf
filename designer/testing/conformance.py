"""Finds a method's checks, and runs them."""

import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import getdoc
from pathlib import Path
from typing import Any, Literal

from designer.contracts.methods import Kind, Method
from designer.contracts.registry import registry
from designer.errors import InputError, Notice, PluginError, suggest
from designer.files.sheets import PathLike
from designer.parallel import use_workers
from designer.progress import track
from designer.testing.count_checks import CountModelSuite
from designer.testing.instrument_checks import ExporterSuite, ReaderSuite
from designer.testing.landscape_checks import BasisSuite, SolverSuite
from designer.testing.simulator_checks import SimulatorSuite
from designer.testing.strategy_checks import StrategySuite
from designer.testing.suite import CheckFailed, NotApplicable, Suite

_SUITES: dict[Kind, type[Suite[Any]]] = {
    "basis": BasisSuite,
    "solver": SolverSuite,
    "strategy": StrategySuite,
    "simulator": SimulatorSuite,
    "count-model": CountModelSuite,
    "exporter": ExporterSuite,
    "reader": ReaderSuite,
}


@dataclass(frozen=True)
class Verdict:
    """How one check went. ``detail`` is what was checked, what to change, or why the check was skipped."""

    kind: Kind
    method: str
    check: str
    status: Literal["passed", "failed", "skipped"]
    detail: str


@dataclass(frozen=True)
class Check:
    """One named check of one method. Calling it raises `CheckFailed` when the method fails."""

    method: Method
    name: str
    _work: Callable[[], None]

    def __str__(self) -> str:
        return f"{self.method.name}-{self.name}"

    def __call__(self) -> Verdict:
        try:
            with warnings.catch_warnings(action="ignore", category=Notice), use_workers(1):
                self._work()
        except NotApplicable as reason:
            return self._verdict("skipped", str(reason))
        except CheckFailed:
            raise
        except (Exception, SystemExit) as error:
            raise CheckFailed(_describe(error)) from error
        return self._verdict("passed", getdoc(self._work) or "")

    def run(self) -> Verdict:
        """Return the verdict, whether or not the method fails."""
        try:
            return self()
        except CheckFailed as failure:
            return self._verdict("failed", str(failure))

    def _verdict(self, status: Literal["passed", "failed", "skipped"], detail: str) -> Verdict:
        return Verdict(self.method.kind, self.method.name, self.name, status, detail)


def _describe(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    advice = " Inputs are read-only: work on a copy." if "read-only" in str(error) else ""
    reason = str(error).rstrip(".")
    return f"It raised {type(error).__name__} at {place.filename}, line {place.lineno}: {reason}.{advice}"


def _named(name: str) -> list[Method]:
    installed = registry().installed.values()
    methods = [entry.method for entry in installed if entry.plugin == name]
    if not methods and (faults := [text for text in registry().problems if text.startswith(f"The plugin '{name}'")]):
        raise PluginError(" ".join(faults))
    methods = methods or [entry.method for entry in installed if entry.method.name == name]
    if not methods:
        hint = suggest(name, [text for entry in installed for text in (entry.plugin, entry.method.name)])
        raise InputError(f"No plugin or method is called '{name}'. {hint} If it is new, install it with pip first.")
    return methods


def checks(
    subject: str | Method, options: Mapping[str, Any] | None = None, sample: PathLike | None = None
) -> list[Check]:
    """List the checks of an installed plugin's methods, of an installed method, or of a `Method`.

    Methods are built from ``options``. ``sample`` is a file that a reader should understand.
    """
    found = []
    for method in _named(subject) if isinstance(subject, str) else [subject]:
        suite = _SUITES[method.kind](method, options or {}, Path(sample) if sample else None)
        method.resolve(suite.options)
        members = dict.fromkeys(name for owner in reversed(type(suite).__mro__) for name in vars(owner))
        names = [name for name in members if name.startswith("check_")]
        found += [Check(method, name.removeprefix("check_").replace("_", "-"), getattr(suite, name)) for name in names]
    return found


def check_plugin(
    subject: str | Method, options: Mapping[str, Any] | None = None, sample: PathLike | None = None
) -> list[Verdict]:
    """Run `checks`, and return the verdicts. A method that cannot be built is checked no further."""
    verdicts, unbuilt = [], None
    for check in track(checks(subject, options, sample), "Checking"):
        if check.method is not unbuilt:
            verdicts.append(check.run())
            if (check.name, verdicts[-1].status) == ("protocol", "failed"):
                unbuilt = check.method
    return verdicts
