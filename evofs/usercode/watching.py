"""Sees each Python file of the user's that is read by its path, as `runpy` or `exec` would."""

import hashlib
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from evofs.usercode.installed import is_own_file

Files = dict[str, str]
"""By path, the digest of each file as it was first read."""
_QUOTING_DEPTH = 4  # frames: two here, and then `tokenize.open` and its caller
_watchers: list[Files] = []
_reading = threading.local()


def digest_of(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:20]  # 80 bits, which no two edits share by chance


def read_unseen(path: str | Path) -> bytes:
    """A file's content, for evofs's own use: reading it does not count as loading it."""
    _reading.now = True
    try:
        return Path(path).read_bytes()
    finally:
        _reading.now = False


@contextmanager
def watching(files: Files) -> Iterator[None]:
    """Within this block, note in `files` what any thread reads."""
    _watchers.append(files)
    try:
        yield
    finally:
        _watchers.pop(next(at for at, own in enumerate(_watchers) if own is files))


@cache
def start() -> None:
    """Python can never remove the hook, so it is added only once code of the user's turns up."""
    sys.addaudithook(_on_event)


def _is_being_quoted() -> bool:
    """Whether the file is read only to show a line of it, as for a warning or a traceback."""
    frames = islice(traceback.walk_stack(sys._getframe()), _QUOTING_DEPTH)
    return any(frame.f_globals.get("__name__") == "linecache" for frame, _ in frames)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watchers or event not in ("open", "import"):
        return
    if event == "import":  # which names a file only for a compiled extension
        path = arguments[1]
    else:
        path, _, flags = arguments
        if isinstance(path, int) or flags & (os.O_WRONLY | os.O_RDWR):
            return
        path = os.fsdecode(path)
        if not path.endswith((".py", ".pyc")):
            return
    if getattr(_reading, "now", False) or not is_own_file(path) or _is_being_quoted():
        return
    if f".{sys.implementation.cache_tag}." in Path(path).name:  # cached bytecode, in any folder
        # Python would trust it after an edit of the same size within the same second.
        raise FileNotFoundError(f"{path} may be out of date")
    with suppress(OSError):
        digest = digest_of(read_unseen(path))
        for files in _watchers:
            files.setdefault(str(Path(path).absolute()), digest)
