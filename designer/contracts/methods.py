"""How a plugin announces its methods."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal, TypeAlias, get_args

import pluggy

from designer.data.settings import Settings
from designer.errors import PluginError

CONTRACT_VERSION = 1
"""Raised whenever a protocol changes in a way that plugins must follow."""

Kind: TypeAlias = Literal["basis", "solver", "strategy", "simulator", "count-model", "exporter", "reader"]
KINDS: tuple[Kind, ...] = get_args(Kind)

hookimpl = pluggy.HookimplMarker("designer")
_hookspec = pluggy.HookspecMarker("designer")


class Options(Settings):
    """A method's options. Subclass it, and give every field a default and a docstring."""


@dataclass(frozen=True)
class Method:
    """One named method of a plugin.

    Attributes
    ----------
    load
        Builds the method from its options: a class or function, or ``"module:name"`` to import it only when it runs.
    needs
        For a solver, the optional abilities (protocols) that its basis must have.
    contract
        The version of the contracts that it was written for.
    """

    kind: Kind
    name: str
    summary: str
    load: str | Callable[[Any], Any]
    options: type[Options] = Options
    citation: str = ""
    needs: tuple[type, ...] = ()
    contract: int = 1

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"

    def resolve(self, options: Mapping[str, Any]) -> Options:
        """Validate ``options`` and fill in the defaults."""
        return self.options.parse(options, f"Options of the {self}")

    def create(self, options: Mapping[str, Any]) -> Any:
        """Load the code and build the method."""
        try:
            build = resolve_name(self.load) if isinstance(self.load, str) else self.load
        except Exception as error:
            raise PluginError(f"The {self} cannot be loaded ({error!r}). Reinstall its plugin.") from error
        return build(self.resolve(options))


@_hookspec
def designer_methods() -> Iterable[Method]:
    """Announce this plugin's methods. Keep heavy imports out of the module that does so."""
    return ()
