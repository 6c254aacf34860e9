"""Refuse a job that cannot fit before it starts."""

from pathlib import Path

from dagsmith.errors import TooLargeError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ALWAYS_FITS = 64 * 2**20


def available_memory() -> int:
    """Bytes that this process can still take: the least that the machine and its limits allow."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (limit := path.read_text().strip()).isdigit():
            room.append(int(limit) - used.rss)
    if hasattr(psutil, "RLIMIT_AS"):
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            room.append(address_space - used.vms)
    return max(0, min(room))


def fits_in_memory(size: float) -> bool:
    return size <= _ALWAYS_FITS or size <= available_memory()


def require_memory(size: float, job: str, advice: str) -> None:
    """Raise TooLargeError, with the size and what would work, unless `size` bytes are free."""
    if not fits_in_memory(size):
        raise TooLargeError(
            f"{job} needs {describe_size(size)} of memory, and "
            f"{describe_size(available_memory())} is free. {advice}"
        )


def describe_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if size < 1000:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} PB"
