import json
import tomllib
from io import StringIO
from pathlib import Path

import jsonschema
import pandas as pd
import pytest

from schemas.generate import schemas

ROOT = Path(__file__).parents[2]
CAMPAIGN = ROOT / "tests" / "fixtures" / "campaign-format-1"


def test_the_schemas_match_the_models():
    stored = {path.name: path.read_text("utf-8") for path in (ROOT / "schemas").glob("*.json")}
    assert stored == schemas(), "run: make schemas"


def rows(text):
    return [row.dropna().to_dict() for _, row in pd.read_csv(StringIO(text)).fillna({"community": ""}).iterrows()]


@pytest.mark.parametrize(
    ("schema", "pattern", "read"),
    [
        ("campaign", "campaign.toml", lambda text: [tomllib.loads(text)]),
        ("history", "history.json", lambda text: [json.loads(text)]),
        ("manifest", "plates/01/manifest.json", lambda text: [json.loads(text)]),
        ("layout-row", "plates/01/layout.csv", rows),
        ("prediction-row", "plates/01/predictions.csv", rows),
        ("measurement-row", "imported/*.csv", rows),
    ],
)
def test_stored_files_follow_their_schema(schema, pattern, read):
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / "schemas" / f"{schema}.schema.json").read_text()))
    (path,) = CAMPAIGN.glob(pattern)
    assert [error.message for record in read(path.read_text("utf-8")) for error in validator.iter_errors(record)] == []
