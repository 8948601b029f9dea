"""Compiling a kernel once, and keeping it on disk where that is possible."""

import hashlib
import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from numbers import Number
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from evofs.core.errors import InputError

_CHOOSING = threading.Lock()
_PATIENCE_SECONDS = 15  # with another process that is compiling the same kernel
kernel_modules: set[str] = set()
"""The modules whose kernels this process has loaded. A study's workers load the same."""


@cache
def _announce() -> None:
    message = "compiling code for its first use; this takes about 3 seconds for each kind of model."
    if multiprocessing.parent_process() is None:  # else each worker would say it again
        print(f"evofs: {message}", file=sys.stderr)


def _frozen(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """The values that numba builds into a kernel, and the kernels that it calls."""
    seen.add(function)
    names, scope = function.__code__.co_names, function.__globals__
    values = [scope.get(name) for name in names]
    modules = [vars(it) for it in values if isinstance(it, ModuleType)]
    for value in values + [module.get(name) for module in modules for name in names]:
        if isinstance(value, Number | str | tuple | np.ndarray):
            yield value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
        elif (called := getattr(value, "py_func", None)) and called not in seen:
            constants = [it for it in called.__code__.co_consts if not isinstance(it, CodeType)]
            yield called.__code__.co_code + repr(constants).encode()
            yield from _frozen(called, seen)


@cache
def _own_source() -> bytes:
    here = Path(__file__)
    return b"".join(map(Path.read_bytes, [here, *sorted(here.parent.glob("kernels/*.py"))]))


def _enable_caching(kernel: Any) -> Path:
    """Cache outside the package, in a folder that changes with what the kernel takes from afar.

    numba's own choice, beside the source, outlives `pip uninstall` and then shadows an editable
    install. It also notices a change only in a kernel's own file, so an upgrade could run old code.
    """
    import numba
    from platformdirs import user_cache_dir

    config: Any = numba.config
    shared = _own_source() + b"".join(_frozen(kernel.py_func, set()))
    with _CHOOSING:
        chosen = config.CACHE_DIR
        folder = Path(chosen or user_cache_dir("evofs"), hashlib.sha256(shared).hexdigest()[:12])
        config.CACHE_DIR = str(folder)
        try:
            kernel.enable_caching()
        finally:
            config.CACHE_DIR = chosen
    return folder


def _load_or_compile(kernel: Any, signature: str) -> None:
    """Of processes that need a kernel at once, one compiles it, and the others then load it."""
    from filelock import FileLock

    lock = _enable_caching(kernel) / f"{kernel.__name__}.lock"
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # without the lock, work is only repeated
            stack.enter_context(FileLock(lock, timeout=_PATIENCE_SECONDS))
        try:
            kernel.compile(signature)
        except Exception:  # a damaged cache file can raise anything; a faulty kernel raises again
            kernel.recompile()  # which forgets what is cached
            kernel.compile(signature)


def compiled(signature: str) -> Callable[[Callable[..., Any]], Any]:
    """Like `numba.njit`, but cached and releasing the GIL. Use it in a module imported late."""
    import numba
    from numba.core import event

    config: Any = numba.config
    if config.DISABLE_JIT:
        raise InputError(
            "evofs needs numba's compiler, which NUMBA_DISABLE_JIT turns off. Unset it."
        )

    class Announcer(event.Listener):
        def on_start(self, _: event.Event) -> None:
            _announce()

        def on_end(self, _: event.Event) -> None:
            pass

    def compile_now(function: Callable[..., Any]) -> Any:
        jit: Any = numba.njit(nogil=True, error_model="numpy")
        with event.install_listener("numba:compile", Announcer()):
            try:
                _load_or_compile(kernel := jit(function), signature)
            except (OSError, RuntimeError):  # no folder can be written, or the disk is full
                (kernel := jit(function)).compile(signature)
        kernel.disable_compile()
        kernel_modules.add(function.__module__)
        return kernel

    return compile_now
