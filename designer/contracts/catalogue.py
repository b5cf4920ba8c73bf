"""The installed methods, described for people."""

from dataclasses import dataclass

from designer.contracts.methods import KINDS, Kind, Options
from designer.contracts.registry import registry


@dataclass(frozen=True)
class OptionEntry:
    """An option's default, as it would be typed after ``KEY=``, and what it means."""

    default: str
    description: str


@dataclass(frozen=True)
class MethodEntry:
    """An installed method."""

    kind: Kind
    name: str
    summary: str
    citation: str
    plugin: str
    package: str
    version: str
    options: dict[str, OptionEntry]


def installed_methods() -> list[MethodEntry]:
    """Describe every method that can be used, by kind and then by name."""
    entries = [
        MethodEntry(
            kind,
            name,
            one.method.summary,
            one.method.citation,
            one.plugin,
            one.package,
            one.version,
            _options(one.method.options),
        )
        for (kind, name), one in registry().installed.items()
    ]
    return sorted(entries, key=lambda entry: (KINDS.index(entry.kind), entry.name))


def _options(options: type[Options]) -> dict[str, OptionEntry]:
    entries = {}
    for name, field in options.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        values = default if isinstance(default, list | tuple) else [default]
        typed = "" if default is None else ",".join(map(str, values))
        entries[name] = OptionEntry(typed, " ".join((field.description or "").split()))
    return entries
