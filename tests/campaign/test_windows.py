"""What differs on Windows."""

import os
import subprocess
import sys


def test_a_narrow_encoding_does_not_end_a_command(tmp_path):
    command = [sys.executable, "-m", "designer", "init", tmp_path / "gut", "--strains", "β1,B,C"]
    run = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=False)
    assert run.returncode == 0, run.stderr
    assert rb"(\u03b21, B, C)" in run.stdout
