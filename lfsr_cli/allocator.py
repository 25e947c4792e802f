"""Settings for glibc's allocator. Other C libraries are left alone, and so is a program that only imports lfsr."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h
LARGEST_KEPT_BLOCK = 32 * 2**20  # the most that every glibc accepts
MOST_KEPT_BYTES = 384 * 2**20


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """By default glibc hands each large freed tensor back to the kernel, and the next one faults in page by page."""
    if glibc := _glibc():
        glibc.mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK)
        glibc.mallopt(M_TRIM_THRESHOLD, MOST_KEPT_BYTES)


def release_freed_memory() -> None:
    if glibc := _glibc():
        glibc.malloc_trim(0)
