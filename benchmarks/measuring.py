"""What the benchmarks share."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import psutil

WERGATE = str(Path(sys.executable).with_name("wergate"))


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    peak_mb: float = 0


def family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def watch(process: psutil.Popen, done: Callable[[], bool] = lambda: False) -> Cost:
    """What a process and its children use, until it ends or `done` says so."""
    cost, started, cpu = Cost(), time.monotonic(), {}
    while process.poll() is None and not done():
        memory = 0
        for member in family(process):
            with suppress(psutil.NoSuchProcess):
                memory += member.memory_info().rss
                cpu[member.pid] = sum(member.cpu_times()[:2])
        cost.peak_mb = max(cost.peak_mb, memory / 1e6)
        time.sleep(0.1)
    cost.seconds, cost.cpu_seconds = time.monotonic() - started, sum(cpu.values())
    return cost


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":  # measuring.py COMMAND...
    command = psutil.Popen(sys.argv[1:])
    print(watch(command))
    sys.exit(command.returncode)
