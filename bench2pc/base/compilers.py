"""The compilers that built a program, as they signed it in its ELF section `.comment`."""

import mmap
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"


def of(files: Iterable[Path]) -> str | None:
    """A file that is no program, or whose section was stripped, adds none. A linker signs there too."""
    found = {line for path in files for line in _comment(path).decode(errors="replace").split("\0")}
    return "; ".join(sorted(each for each in found if each and not each.startswith(("Linker:", "mold ")))) or None


def _comment(path: Path) -> bytes:
    damaged = (OSError, ValueError, IndexError, OverflowError, struct.error)
    with suppress(*damaged), path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as elf:
        if elf[:6] != _ELF_64_LITTLE_ENDIAN:
            return b""
        table, entry_bytes, count, names = struct.unpack_from("<40xQ10xHHH", elf)
        # Each section's name, as an offset into the section of names, and its own offset and size.
        sections = [struct.unpack_from("<I20xQQ", elf, table + number * entry_bytes) for number in range(count)]
        for name, start, size in sections:
            if elf[(at := sections[names][1] + name) : at + 9] == b".comment\0":
                return elf[start : start + size]
    return b""
