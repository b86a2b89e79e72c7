"""Runs a user's Python file inside this process, and words whatever goes wrong in it with the file and the line."""

import importlib
import linecache
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from bench2pc.base import bundled
from bench2pc.base.errors import UserError
from bench2pc.workloads.tracer import UnsupportedError

_MODULE = "bench2pc_function"
_INSTALLED = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")]
_LIBRARIES = (*_INSTALLED, bundled.PACKAGE, Path(np.__file__).parent)


def _is_users(file: str) -> bool:
    """NumPy's compiled modules go by the names of their Cython files."""
    return not (file.startswith("<frozen") or file.endswith(".pyx") or any(map(Path(file).is_relative_to, _LIBRARIES)))


class UserCode:
    """The modules beside the file can be imported. They are its own, so another folder may reuse their names."""

    def __init__(self, path: Path, text: bytes) -> None:
        self.path, self._module = path, ModuleType(_MODULE)
        self._module.__file__ = str(path)
        self._own = {_MODULE: self._module}
        with self.running():
            exec(compile(text, path, "exec", dont_inherit=True), vars(self._module))

    def defined(self, name: str, example: str) -> Callable[..., Any]:
        if not callable(found := getattr(self._module, name, None)):
            raise UserError(f"{self.path} does not define `{name}`, as in: def {example}")
        return found  # type: ignore[no-any-return]

    @property
    def namespaces(self) -> list[dict[str, Any]]:
        """The globals of the file, of its functions from elsewhere, and of the modules beside it."""
        found = [vars(module) for module in self._own.values()]
        functions = (each for each in vars(self._module).values() if isinstance(each, FunctionType))
        found += [each.__globals__ for each in functions if _is_users(each.__code__.co_filename)]
        return list({id(each): each for each in found}.values())

    @contextmanager
    def running(self) -> Iterator[None]:
        """What it prints goes to standard error. Integers wrap around without a warning, as on every backend."""
        before, paths, no_bytecode = set(sys.modules), sys.path, sys.dont_write_bytecode
        sys.path, sys.dont_write_bytecode = [str(self.path.parent), *paths], True
        sys.modules.update({name: module for name, module in self._own.items() if name not in before})
        importlib.invalidate_caches()
        try:
            with redirect_stdout(sys.stderr), np.errstate(all="ignore"):
                yield
        except UserError:
            raise
        except (Exception, SystemExit) as error:
            raise UserError(self._explained(error)) from None
        finally:
            sys.path, sys.dont_write_bytecode = paths, no_bytecode
            for name in sys.modules.keys() - before:
                if name in self._own or (name.partition(".")[0] not in before and self._is_beside(name)):
                    self._own[name] = sys.modules.pop(name)

    def _is_beside(self, module: str) -> bool:
        top = self.path.parent / module.partition(".")[0]
        file = Path(getattr(sys.modules[module], "__file__", None) or top)
        return top.with_suffix(".py") == file or (top.is_dir() and file.is_relative_to(top))

    def _explained(self, error: BaseException) -> str:
        """NumPy may answer a refusal with an error of its own, which says less."""
        cause: BaseException | None = error
        while cause and not isinstance(cause, UnsupportedError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(error, SyntaxError):
            return f"{error.filename or self.path}: line {error.lineno or 1}: {error.msg}"
        words = str(cause) if cause else f"{type(error).__name__}: {error}".rstrip(": ")
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        own = [(file, line) for file, line in places if file == str(self.path) or _is_users(file)]
        if not own:
            return f"{self.path}: {words}"
        file, line = own[-1]
        linecache.checkcache(file)
        return f"{file}: line {line}: {words}\n    {linecache.getline(file, line).strip()}".rstrip()
