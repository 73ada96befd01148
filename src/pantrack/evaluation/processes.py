"""What a process uses, read from Linux's /proc."""

import ctypes
import gc
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pantrack.errors import UserError

_MB_PER_KIB = 1024 / 1e6
_HEAP = re.compile(r"(?:RssAnon|VmSwap):\s+(\d+)")
# One mapping of smaps: its offset, device and inode; its resident size; and how much of that is heap.
_MAPPING = re.compile(r"(?ms)^\w+-\w+ \S+ (\w+ \S+ \d+).*?^Rss: +(\d+).*?^Anonymous: +(\d+)")


def require_proc() -> None:
    if not Path("/proc/self/smaps").exists():
        raise UserError("this benchmark reads /proc, which is not here: run it on Linux")


def heap_mb(pid: int) -> float:
    """The memory that belongs to no file, which no other program can change."""
    return _MB_PER_KIB * sum(map(int, _HEAP.findall(Path(f"/proc/{pid}/status").read_text())))


def release_garbage() -> None:
    """Hand this process's freed memory back: while malloc keeps it, a leak can grow in it unseen."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def memory_mb(pids: Iterable[int]) -> float:
    """Their total PSS as it would be if no other program shared their libraries: each counts once."""
    heaps_kib, files_kib = 0, Counter[str]()
    for pid in pids:
        for place, resident_kib, heap_kib in _mappings(pid):
            heaps_kib += heap_kib
            files_kib[place] = max(files_kib[place], resident_kib - heap_kib)
    return _MB_PER_KIB * (heaps_kib + files_kib.total())


def cpu_s(pid: int) -> float:
    """By its living threads, to the nanosecond: /proc/PID/stat counts only in hundredths of a second."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def _mappings(pid: int) -> list[tuple[str, int, int]]:
    found = _MAPPING.findall(Path(f"/proc/{pid}/smaps").read_text(errors="replace"))
    return [(place, int(resident_kib), int(heap_kib)) for place, resident_kib, heap_kib in found]
