"""What holds for the command and the package as a whole."""

import subprocess
import sys

import pytest
import typer

import designer
from designer.cli.main import app


def commands(group, *words):
    for name, command in group.commands.items():
        yield from commands(command, *words, name) if hasattr(command, "commands") else [(*words, name)]


@pytest.mark.parametrize("words", list(commands(typer.main.get_command(app))), ids=" ".join)
def test_help_has_an_example(cli, words):
    assert f"designer {' '.join(words)}" in cli(*words, "--help").out.partition("Example")[2]


def test_help_imports_nothing_heavy():
    script = "import sys, designer.cli.main; print(*sorted({'numpy', 'pandas', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


def test_every_public_name_exists():
    assert [getattr(designer, name).__name__ for name in designer.__all__] == designer.__all__


def test_errors_go_to_stderr(cli):
    result = cli("status", "nowhere", code=2)
    assert (result.out, result.err.partition(":")[0]) == ("", "Error")


def test_ctrl_c_stops_cleanly(cli, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(designer.Campaign, "open", interrupt)
    assert "Traceback" not in cli("propose", "gut", code=130).err
