"""Files for robots and people to pipette from, and readers of what instruments export."""

from designer.plugin import Method, hookimpl
from designer_instruments import exporters, readers


@hookimpl
def designer_methods() -> list[Method]:
    """Announce the exporters and readers."""
    return [*exporters.METHODS, *readers.METHODS]
