"""The build step that a backend's entry declares, and the files that an entry names by patterns."""

import glob
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench2pc.backends.builds import cache
from bench2pc.backends.commands import Command, check_placeholders, fill
from bench2pc.base.digests import file_sha256, file_stem, fingerprint
from bench2pc.base.errors import UnavailableError


@dataclass(frozen=True)
class Build:
    # For each environment variable that names an installation, a file that the installation must have.
    installed: Mapping[str, str] = field(default_factory=dict)
    remedy: str | None = None
    tools: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    commands: tuple[Command, ...] = ()
    # What the commands leave in the empty folder that they run in.
    programs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if bool(self.commands) != bool(self.programs) or bool(self.commands) != bool(self.sources):
            raise ValueError("a build that has one of `sources`, `commands` and `programs` needs all three")
        if len(set(self.program_names)) < len(self.programs):
            raise ValueError("two of the build's programs have one name")
        check_placeholders(self.sources, self.placeholders)
        for command in self.commands:
            check_placeholders(command, {"cores", *self.placeholders})

    @property
    def placeholders(self) -> set[str]:
        return {"config_dir", *(f"installed[{name}]" for name in self.installed)}

    @property
    def program_names(self) -> list[str]:
        return [Path(each).name for each in self.programs]

    def installations(self) -> dict[str, Path]:
        """Raises UnavailableError unless it can be built."""
        for name, landmark in self.installed.items():
            remedy = self.remedy or f"Set {name} to the folder that has {landmark}."
            if not (folder := os.environ.get(name)):
                raise UnavailableError(remedy)
            if not Path(folder, landmark).exists():
                raise UnavailableError(f"{name} is {folder}, which has no {landmark}. {remedy}")
        cache.require_tools(*self.tools)
        return {name: Path(os.environ[name]).absolute() for name in self.installed}

    def program(self, name: str, config_dir: Path) -> Path:
        """It is built again when a source, a command or the place of an installation has changed."""
        installed = self.installations()
        values = {"config_dir": config_dir, "installed": installed, "cores": len(os.sched_getaffinity(0))}

        def make(scratch: Path, built: Path) -> None:
            (work := scratch / "work").mkdir()
            for command in self.commands:
                cache.run(*fill(command, values), cwd=work)
            for each in self.programs:
                if not (work / each).is_file():
                    raise UnavailableError(f"Its build did not make {each}.")
                shutil.copy(work / each, built)

        sources = [digest(pattern, config_dir, installed) for pattern in self.sources]
        key = fingerprint(sources, self.commands, self.programs, list(map(str, installed.values())))
        return cache.cached(file_stem(self.program_names[0], key=key), [], make) / name


def digest(pattern: str, config_dir: Path, installed: Mapping[str, Path]) -> str:
    """Of the files that match, with all that the matching folders hold. It does not depend on where they are."""
    folders = {name: glob.escape(str(path)) for name, path in installed.items()}
    text = pattern.format(config_dir=glob.escape(str(config_dir.absolute())), installed=folders)
    matches = [config_dir / each for each in sorted(glob.glob(text, root_dir=config_dir, recursive=True))]  # noqa: PTH207
    # Python writes its cache while a trial runs.
    files = [(each, file) for each in matches for file in cache.files_in(each) if "__pycache__" not in file.parts]
    if not files:
        raise UnavailableError(f"No file matches {pattern}, which it depends on.")
    return fingerprint([(str(file.relative_to(each.parent)), file_sha256(file)) for each, file in files])
