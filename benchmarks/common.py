"""What every benchmark shares: timing, running the command line, and printing tables."""

import argparse
import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from designer.errors import number


def parser(description: str | None, *, data: bool = True) -> argparse.ArgumentParser:
    """Start a benchmark's arguments, with the folder of public datasets if it needs them."""
    arguments = argparse.ArgumentParser(description=description)
    if data:
        arguments.add_argument("data", type=Path, help="the folder that holds landscapes/, micrm/ and series/")
    return arguments


def seconds(work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    """Return the shortest of several runs; pass ``time.process_time`` for CPU seconds."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


@dataclass(frozen=True)
class Cost:
    """Wall-clock seconds, and the peak resident memory of a process and its workers."""

    seconds: float
    megabytes: float


def run_python(*words: object, environment: Mapping[str, str] | None = None) -> Cost:
    """Run a new Python process to its end."""
    import psutil

    command, peak, start = [sys.executable, *map(str, words)], 0, time.perf_counter()
    process = psutil.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env={**os.environ, **(environment or {})}
    )
    while True:
        try:
            _, messages = process.communicate(timeout=0.05)
            break
        except subprocess.TimeoutExpired:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in [process, *process.children(recursive=True)]))
    if process.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{messages}")
    return Cost(time.perf_counter() - start, peak / 1e6)


def run_designer(*words: object, environment: Mapping[str, str] | None = None) -> Cost:
    """Run ``designer`` as a whole process."""
    return run_python("-m", "designer", *words, environment=environment)


def print_table(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    """Print rows as a Markdown table, each as soon as it is ready."""
    print(f"\n### {title}\n")
    for place, row in enumerate(rows):
        if place == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(number(value) for value in row.values()) + " |", flush=True)
