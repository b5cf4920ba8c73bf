"""Write the JSON Schema of every stored format from its model: ``make schemas``."""

import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from designer.campaign.history import History
from designer.campaign.plates import Manifest
from designer.campaign.settings import CampaignSettings
from designer.data.layout import Role
from designer.series.stored import StoredFit
from designer_glv.pool import GlvPool
from designer_micrm.pool import MicrmPool


class _Row(BaseModel):
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    community: str
    """Strain names joined by +; empty for a blank."""


class LayoutRow(_Row):
    """A row of layout.csv. Other columns, such as predictions and `why`, are only for the reader."""

    well: str = Field(pattern=r"^[A-P]([1-9]|1[0-9]|2[0-4])$")
    role: Role


class MeasurementRow(_Row):
    """A row of a stored measurement table. Other columns are strains, functions, or metadata named in history.json."""

    well: str | None = None
    reads: float | None = Field(default=None, ge=0)
    excluded: str | None = None
    """Why the well is left out of fits."""


class PredictionRow(_Row):
    """A row of predictions.csv: for each response R, the numbers R, R_low and R_high."""


MODELS = {
    "campaign": CampaignSettings,
    "history": History,
    "manifest": Manifest,
    "series-fit": StoredFit,
    "micrm-pool": MicrmPool,
    "glv-pool": GlvPool,
    "layout-row": LayoutRow,
    "measurement-row": MeasurementRow,
    "prediction-row": PredictionRow,
}


def schemas() -> dict[str, str]:
    """Return each schema's file name and text."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | model.model_json_schema(), indent=2) + "\n"
        for name, model in MODELS.items()
    }


if __name__ == "__main__":
    for name, text in schemas().items():
        (Path(__file__).parent / name).write_text(text, encoding="utf-8")
