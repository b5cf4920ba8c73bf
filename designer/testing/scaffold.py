"""Writes a new plugin's package. The templates are working plugins whose method is called ``my-method``."""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from designer.contracts.methods import KINDS
from designer.contracts.registry import registry
from designer.errors import InputError, suggest
from designer.files.output import write_file
from designer.files.sheets import PathLike
from designer.testing.suite import NAME

_PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

# Install this beside consortium-designer. The Method's contract version says which releases it works with.
[project]
name = "designer-{name}"
version = "0.1.0"
description = "The {kind} {name}, for consortium-designer."
requires-python = ">=3.11"

[project.entry-points.designer]
{name} = "{module}"

[tool.hatch.build.targets.wheel]
packages = ["src/{module}"]
"""
_TEST = """\
{imports}import pytest

from designer.testing import checks


@pytest.mark.parametrize("check", checks("{name}"{sample}), ids=str)
def test_conforms(check):
    check()
"""
_README = """\
# {name}

The {kind} `{name}`, for consortium-designer. Its code is in `src/{module}/__init__.py`.

    pip install -e .
    designer plugins check {name}
    pytest
"""
_READER_SAMPLE = "Instrument,my-method\nQuantity,od\nPosition,Signal\nA1,0.52\nA2,0.61\nB1,0.04\n"


def new_plugin(name: str, kind: str, out: PathLike) -> list[Path]:
    """Make ``out`` the root of an installable package whose plugin and method are both called ``name``.

    Returns the files written, the plugin's code first.
    """
    if kind not in KINDS:
        raise InputError(f"'{kind}' is not a kind of plugin. {suggest(kind, KINDS)}")
    if not NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a plugin. Start with a letter, and use letters, digits and hyphens.")
    module = "designer_" + name.lower().replace("-", "_")
    installed = registry().installed
    if (kind, name) in installed or any(entry.plugin == name for entry in installed.values()) or find_spec(module):
        raise InputError(f"An installed plugin or {kind} is already called '{name}'. Choose another name.")

    template = files("designer.testing") / "templates" / f"{kind.replace('-', '_')}.py"
    words = {"name": name, "kind": kind, "module": module, "imports": "", "sample": ""}
    if kind == "reader":
        words |= {
            "imports": "from pathlib import Path\n\n",
            "sample": ', sample=Path(__file__).with_name("sample.csv")',
        }
    texts = {
        f"src/{module}/__init__.py": template.read_text("utf-8").replace("my-method", name),
        f"tests/test_{module}.py": _TEST.format(**words),
        "pyproject.toml": _PYPROJECT.format(**words),
        "README.md": _README.format(**words),
    } | ({"tests/sample.csv": _READER_SAMPLE.replace("my-method", name)} if kind == "reader" else {})
    if taken := [path for path in texts if (Path(out) / path).exists()]:
        raise InputError(f"{Path(out) / taken[0]} exists, and would be lost. Choose a new or empty folder.")
    return [write_file(Path(out) / path, text) for path, text in texts.items()]
