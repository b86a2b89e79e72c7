"""Parses a design's files with slang, and finds its top module."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyslang
from pyslang import ast, syntax

from bench2pc.verilog import parameters
from bench2pc.verilog.limits import RefusalError

VERSION = f"slang {pyslang.VersionInfo.getMajor()}.{pyslang.VersionInfo.getMinor()}.{pyslang.VersionInfo.getPatch()}"
# The options after the limits admit what most tools do, where the standard is stricter but the meaning is clear.
_OPTIONS = (
    "slang -DSYNTHESIS --timescale=1ns/1ns --max-include-depth=64 --max-hierarchy-depth=200 "
    "--allow-use-before-declare --relax-enum-conversions --allow-merging-ansi-ports --allow-bare-value-param-assigment "
    + " ".join(
        f"--translate-off-format={each},translate_off,translate_on" for each in ("synopsys", "synthesis", "pragma")
    )
)
# slang only warns of these, but tools differ in what the design then computes.
_AMBIGUOUS = (pyslang.Diags.DuplicateDefinition, pyslang.Diags.Redefinition, pyslang.Diags.ConstEvalStaticSkipped)
_SHOWN_ERRORS = 3
_SHOWN_TOPS = 10


class Sources:
    def __init__(self, files: Sequence[Path]) -> None:
        self._files, self._manager = files, pyslang.SourceManager()
        self._manager.setDisableProximatePaths(True)
        # The tables that the design has read.
        self._tables: list[Path] = []
        self._buffers = [self._manager.assignText(str(file), _text(file)) for file in files]
        self._compilations: list[Any] = []
        self._bag, self._tree = self._parsed("1800-2023")
        # SystemVerilog has taken words such as `bit` and `final`, which Verilog may use as names.
        if self._errors(self._tree.diagnostics) and all(file.suffix.lower() == ".v" for file in files):
            bag, tree = self._parsed("1364-2005")
            if not self._errors(tree.diagnostics):
                self._bag, self._tree = bag, tree
        self._check(self._tree.diagnostics)

    def _parsed(self, standard: str) -> tuple[Any, Any]:
        driver = pyslang.driver.Driver()
        driver.addStandardArgs()
        driver.parseCommandLine(f"{_OPTIONS} --std={standard}")
        driver.processOptions(checkFiles=False)
        bag = driver.createOptionBag()
        options = bag.preprocessorOptions
        options.additionalIncludePaths = [self._files[0].parent]
        bag.preprocessorOptions = options
        self._compilations.append(driver)
        return bag, syntax.SyntaxTree.fromBuffers(self._buffers, self._manager, bag)

    def _errors(self, diagnostics: Any) -> list[Any]:
        return [each for each in diagnostics if each.isError() or each.code in _AMBIGUOUS]

    def _check(self, diagnostics: Any) -> None:
        engine = pyslang.DiagnosticEngine(self._manager)
        if errors := self._errors(diagnostics):
            lines = dict.fromkeys(f"{self.where(each)}: {engine.formatMessage(each)}" for each in errors[:100])
            raise ValueError("\n".join(list(lines)[:_SHOWN_ERRORS]))

    def where(self, place: Any) -> str:
        """The file and line of a symbol, statement, expression or diagnostic."""
        if place is not None:
            location = place.sourceRange.start if hasattr(place, "sourceRange") else place.location
            location = self._manager.getFullyExpandedLoc(location)
            if (name := self._manager.getFileName(location)) and not name.startswith("<"):
                return f"{name}:{self._manager.getLineNumber(location)}"
        return str(self._files[0])

    def _compiled(self, top: str | None, overrides: Sequence[str] = ()) -> Any:
        """slang elaborates only what it is asked about."""
        options = self._bag.compilationOptions
        options.topModules, options.paramOverrides = {top} if top else set(), list(overrides)
        options.flags |= ast.CompilationFlags.AllowInvalidTop
        self._bag.compilationOptions = options
        # Its symbols, and the names in its options, live as long as it does.
        self._compilations += [compilation := ast.Compilation(self._bag), options, top]
        compilation.addSyntaxTree(self._tree)
        return compilation

    def top(self, name: str | None, values: Mapping[str, str]) -> Any:
        """The top module's instance, with those values for its parameters."""
        name = name or _only_top(self._compiled(None))
        if not (found := self._compiled(name).getRoot().topInstances):
            raise RefusalError(f"there is no module `{name}`")
        compilation = self._compiled(name, parameters.overrides(found[0], values))
        top = compilation.getRoot().topInstances[0]
        parameters.check(top, values)
        self._check(compilation.getAllDiagnostics())
        return top

    def text_of(self, name: str) -> str:
        self._tables.append(path := self._files[0].parent / name)
        return _text(path)

    def digests(self) -> dict[str, str]:
        """The SHA-256 of each source, included file and table, by its name."""
        # A file that is passed over because of its include guard has no buffer.
        included = (each.buffer.id for each in self._tree.getIncludeDirectives() if each.buffer)
        paths = [*self._files, *map(self._manager.getFullPath, included), *self._tables]
        return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def _text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise RefusalError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise ValueError(f"{path}: found a NUL byte, so this is not ASCII or UTF-8 text (is it UTF-16, or compressed?)")
    return text


def _only_top(compilation: Any) -> str:
    """The one module that no other contains. A netlist's library of single gates may have unused ones."""
    tops = list(compilation.getRoot().topInstances)
    if len(tops) > 1:
        parts = {top: [each for each in top.body if isinstance(each, ast.InstanceSymbol)] for top in tops}
        tops.sort(key=lambda top: (-len(parts[top]), top.name))
        if parts[tops[0]] and not parts[tops[1]] and all(map(_is_gate, (*parts[tops[0]], *tops[1:]))):
            del tops[1:]
    if len(tops) > 1:
        names = ", ".join(sorted(f"`{top.name}`" for top in tops[:_SHOWN_TOPS]))
        more = f" and {len(tops) - _SHOWN_TOPS} more" if len(tops) > _SHOWN_TOPS else ""
        raise RefusalError(f"any of {names}{more} could be the top module, so name one as `top`")
    if not tops:
        raise RefusalError("there is no top module: the files have no module, or each is contained in another")
    return str(tops[0].name)


def _is_gate(instance: Any) -> bool:
    return all(isinstance(port, ast.PortSymbol) and port.type.isScalar for port in instance.body.portList)
