"""Moves the trials that a command would replace to superseded/<time>/, where they open as a run of their own.

That folder appears whole or not at all, and nothing is removed before it has appeared. A kill can thus leave a trial
in two places, but never in none.
"""

import filecmp
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from bench2pc.base import disk, temporary
from bench2pc.base.errors import UserError
from bench2pc.records import journal, loader, spreadsheet, stored
from bench2pc.records.record import Record

_RESULTS = (stored.FILE, spreadsheet.FILE)


class _Part(NamedTuple):
    """Files that open together as one run."""

    files: list[Path]
    # None if a file cannot be read, and so may hold any.
    trials: set[loader.TrialKey] | None
    # Their names.
    captures: set[str]

    def is_within(self, trials: set[loader.TrialKey] | None) -> bool:
        return self.trials is not None and self.trials <= (trials or set())


def make_way(folder: Path, coming: Iterable[Record], names: Sequence[str] = _RESULTS) -> None:
    """Call it before writing `coming` to the files of these names. One stays if it has no other trials than those."""
    if parts := _results(folder, names):
        trials = loader.trials(coming)
        _move(folder, [part for part in parts if not part.is_within(trials)])


def start_afresh(folder: Path, stems: Collection[str]) -> None:
    """Moves these journals, and the results of the last run, which would pass for those of the next."""
    parts = _results(folder, _RESULTS)
    if journals := [path for path in stored.journals(folder) if path.stem in stems]:
        own = _part(folder, journals)
        # The results would hide any trial that only the journals have.
        if holder := next((part for part in parts if own.is_within(part.trials)), None):
            holder.files.extend(journals)
        else:
            parts.append(own)
    _move(folder, parts)


def _part(folder: Path, files: list[Path]) -> _Part:
    trials, captures = set[loader.TrialKey](), set[str]()
    try:
        for path in files:
            records = stored.read(path) if path.name in _RESULTS else journal.read(path)
            trials |= loader.trials(records)
            captures |= {Path(name).name for record in records if (name := record.get("capture"))}
    except UserError:
        return _Part(files, None, {path.name for path in folder.glob(f"{stored.CAPTURES}/*.pcap")})
    return _Part(files, trials, captures)


def _results(folder: Path, names: Sequence[str]) -> list[_Part]:
    """A trials.csv goes with the trials.jsonl.gz, unless that would hide some of its trials."""
    parts = [_part(folder, [path]) for name in names if (path := folder / name).exists()]
    if len(parts) == 2 and parts[0].trials is not None and parts[1].is_within(parts[0].trials):
        parts[0].files.extend(parts.pop().files)
    return parts


def _move(folder: Path, parts: Sequence[_Part]) -> None:
    """A capture also stays where it was, if a file that stays may have its trial."""
    journals = stored.journals(folder)
    for part in parts:
        whole = [part]
        if part.files[0].name == spreadsheet.FILE and part.trials:
            # A row has only a part of its record.
            others = (_part(folder, [path]) for path in journals if path not in part.files)
            whole += [each for each in others if part.trials & (each.trials or set())]
        files = list(dict.fromkeys(path for each in whole for path in (*each.files, *_captures(folder, each))))
        print(f"The earlier trials are now in {_copied(folder, files).absolute()}", file=sys.stderr)
    # A trials.csv that was left without its trials.jsonl.gz would pass for the last run.
    for path in sorted((path for part in parts for path in part.files), key=lambda path: path.name != spreadsheet.FILE):
        path.unlink()
    if not any((folder / name).exists() for name in _RESULTS):
        stems = {path.stem for path in stored.journals(folder)}
        for path in {path for part in parts for path in _captures(folder, part)}:
            if path.stem.rsplit("-", 2)[0] not in stems:
                path.unlink()


def _captures(folder: Path, part: _Part) -> list[Path]:
    return [path for path in folder.glob(f"{stored.CAPTURES}/*.pcap") if path.name in part.captures]


def _copied(folder: Path, files: Sequence[Path]) -> Path:
    """The folder that has these very files. It is a new one only if no earlier one has them."""
    names = [path.relative_to(folder) for path in files]
    for earlier in sorted(folder.glob(f"{stored.SUPERSEDED}/*/"), reverse=True):
        same = (filecmp.cmp(earlier / name, folder / name, shallow=False) for name in names)
        # A folder opens as the first of these that it has.
        shown = [Path(name) for name in _RESULTS if (earlier / name).exists()][:1]
        if all((earlier / name).is_file() for name in names) and {*shown} <= {*names} and all(same):
            return earlier
    target = folder / stored.SUPERSEDED / f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S.%fZ}"
    with temporary.folder(folder) as scratch, disk.naming(folder):
        for name in names:
            (copy := scratch / target.name / name).parent.mkdir(parents=True, exist_ok=True)
            _copy(folder / name, copy)
        for each in {(scratch / target.name / name).parent for name in names}:
            disk.sync(each)
        target.parent.mkdir(exist_ok=True)
        (scratch / target.name).rename(target)
        disk.sync(target.parent)
    return target


def _copy(path: Path, copy: Path) -> None:
    """Captures are large and never change, so they are linked where the file system can."""
    if path.suffix == ".pcap":
        with suppress(OSError):
            os.link(path, copy)
    if not copy.exists():
        shutil.copy2(path, copy)
        disk.sync(copy)
