"""Finds the installed plugins. A broken or clashing one is reported and stops nothing else."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from designer.contracts import methods
from designer.contracts.methods import CONTRACT_VERSION, KINDS, Kind, Method, Options
from designer.errors import UnknownMethodError, notify, suggest
from designer.version import __version__

_BUILT_IN = "consortium-designer"


@dataclass(frozen=True)
class Installed:
    """A method, and where it came from."""

    method: Method
    plugin: str
    package: str
    version: str

    def describe(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Say exactly what runs with ``options``, as plain values."""
        resolved = self.method.resolve(options).model_dump(mode="json")
        return {"name": self.method.name, "options": resolved, "package": self.package, "version": self.version}


@dataclass
class Registry:
    """The methods that can be used, by kind and name, and a sentence for each that cannot."""

    installed: dict[tuple[Kind, str], Installed] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def add(self, plugin: str, load: Callable[[], object], package: str = "", version: str = "") -> None:
        """Add the methods of the module that ``load`` returns; the first to claim a name keeps it."""
        label = f"The plugin '{plugin}'" + (f" (package {package})" if package else "")
        try:
            announced = _announced(load())
        except (Exception, SystemExit) as error:
            self.problems.append(f"{label} is broken: {type(error).__name__}: {error}. Repair or uninstall it.")
            return
        for method in announced:
            if method.contract != CONTRACT_VERSION:
                self.problems.append(
                    f"{label} needs contract version {method.contract} for its {method}, and this release has "
                    f"{CONTRACT_VERSION}. Upgrade the older of the two."
                )
            elif rival := self.installed.get((method.kind, method.name)):
                self.problems.append(
                    f"{label} has a {method}, a name that the plugin '{rival.plugin}' holds, so it is not used. "
                    "Rename it."
                )
            else:
                self.installed[method.kind, method.name] = Installed(method, plugin, package, version)

    def methods(self, kind: Kind) -> list[Method]:
        """List the methods of one kind."""
        return [entry.method for entry in self.installed.values() if entry.method.kind == kind]

    def find(self, kind: Kind, name: str) -> Installed:
        """Look a method up, or say why it is missing."""
        if (kind, name) not in self.installed:
            hint = suggest(name, [method.name for method in self.methods(kind)])
            advice = "If it comes from a plugin, install that."
            raise UnknownMethodError(" ".join([f"No {kind} is called '{name}'.", hint, advice, *self.problems]))
        return self.installed[kind, name]


def _announced(module: object) -> list[Method]:
    manager = pluggy.PluginManager("designer")
    manager.add_hookspecs(methods)
    manager.register(module)
    manager.check_pending()
    announced = [method for group in manager.hook.designer_methods() for method in group]
    if not announced:
        raise ValueError("it announces nothing from a designer_methods() marked with @hookimpl")
    for method in announced:
        if not isinstance(method, Method) or method.kind not in KINDS or not issubclass(method.options, Options):
            raise TypeError(f"{method!r} is not a Method of a known kind with a subclass of Options")
    return announced


def discover() -> Registry:
    """Load every entry point of the group ``designer``, built-ins first so that none can be displaced."""
    found = Registry()
    points = [(point.dist.name if point.dist else "", point) for point in entry_points(group="designer")]
    for package, point in sorted(points, key=lambda pair: (pair[0] != _BUILT_IN, pair[0], pair[1].name)):
        version = point.dist.version if point.dist and package != _BUILT_IN else __version__
        found.add(point.name, point.load, package, version)
    return found


@cache
def registry() -> Registry:
    """Return this process's registry, reporting its problems once."""
    found = discover()
    for problem in found.problems:
        notify(problem)
    return found


def create(kind: Kind, name: str, options: Mapping[str, Any] | None = None) -> Any:
    """Build an installed method from its options."""
    return registry().find(kind, name).method.create(options or {})
