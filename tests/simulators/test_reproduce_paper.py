import re
import runpy
import sys
from pathlib import Path

from designer.parallel import use_workers


def test_the_quick_setting_shows_that_more_data_predicts_better(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["reproduce_paper.py", "--quick"])
    with use_workers(1):
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / "reproduce_paper.py"), run_name="__main__")
    printed = capsys.readouterr().out
    fewer, more = map(float, re.findall(r"^compressive sensing(?: +\S+){3} +(\S+)", printed, re.MULTILINE))
    assert 0.5 < fewer < more <= 1
    assert all(f"Fig. {figure}" in printed for figure in ("2", "3A", "3B", "3D"))
