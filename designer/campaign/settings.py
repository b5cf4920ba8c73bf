"""campaign.toml: a campaign's strains and settings, for the user to edit."""

from functools import cached_property

from pydantic import Field, field_validator

from designer.bench.quality.evidence import QualitySettings
from designer.bench.room import PlateSettings
from designer.data.doses import Dosing
from designer.data.pool import Pool
from designer.data.scaling import Scaling
from designer.data.settings import Settings
from designer.landscape.choice import ModelChoice
from designer.planning.choose import StrategyChoice
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal


class CampaignSettings(Settings):
    """Edit this file at any time; the next command reads it. Strains may be added, but not renamed or removed."""

    format: int = 1
    strains: list[str]
    goal: Goal = Field(default_factory=Goal)
    constraints: Constraints = Field(default_factory=Constraints)
    abundances: Scaling = Field(default_factory=Scaling)
    plate: PlateSettings = Field(default_factory=PlateSettings)
    dosing: Dosing = Field(default_factory=Dosing)
    quality: QualitySettings = Field(default_factory=QualitySettings)
    model: ModelChoice = Field(default_factory=ModelChoice)
    strategy: StrategyChoice = Field(default_factory=StrategyChoice)

    @field_validator("strains")
    @classmethod
    def _make_a_pool(cls, strains: list[str]) -> list[str]:
        return list(Pool(tuple(strain.strip() for strain in strains)).strains)

    @cached_property
    def pool(self) -> Pool:
        """The strains."""
        return Pool(tuple(self.strains))

    def toml(self) -> str:
        """Format the file, with each setting's meaning above it and the unset ones as comments."""
        lines = [f"# {_summary(self)}", _line("format", self.format), _line("strains", self.strains)]
        for name, section in self:
            if isinstance(section, Settings):
                lines += ["", f"# {_summary(section)}", f"[{name}]"]
                for key, value in section.model_dump(mode="json").items():
                    meaning = " ".join((type(section).model_fields[key].description or "").split())
                    line = f"{key} =" if value is None else _line(key, value)
                    lines += [f"# {meaning}", f"# {line}" if value in (None, [], {}) else line]
        return "\n".join(lines) + "\n"


def _summary(settings: Settings) -> str:
    return (type(settings).__doc__ or "").strip().splitlines()[0]


def _line(key: str, value: object) -> str:
    import tomlkit

    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        value = table
    return tomlkit.dumps({key: value}).strip()
