"""Read and write files so that a crash leaves the old content or the new, never a mix."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

from harness.errors import CouldNotRun, InputError, Problem
from harness.text import decode


def read_input(path: Path, name: str, limit: int) -> bytes:
    """Read a file that the user named, and knows as `name`. Raises InputError if it can't be used."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            kind = "a folder" if path.is_dir() else "not a regular file"
            raise InputError(Problem(f"this is {kind}; name a file", name))
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(Problem("no such file; check the path", name)) from None
    except OSError as error:
        raise InputError(Problem(f"can't be read: {error.strerror}", name)) from None
    if len(data) > limit:
        raise InputError(Problem(f"larger than the limit of {limit:,} bytes; split it", name))
    return data


def read_if_present(path: Path) -> bytes | None:
    """Read a regular file. Return None if it is absent, or is a folder, a pipe or a broken link."""
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def read_by_exact_name(path: Path) -> bytes | None:
    """Read a file as `read_if_present` does, but not one whose name differs in case, as macOS would."""
    data = read_if_present(path)
    with suppress(OSError):
        if data is not None and path.name.isascii() and path.name not in os.listdir(path.parent):  # noqa: PTH208
            return None
    return data


def write_atomically(path: Path, data: bytes, *, shared: bool = False) -> None:
    """Replace a file in one step, keeping its mode and any link to it.

    `shared` says that other processes may be writing the same file.
    """
    target = Path(os.path.realpath(path))
    # The draft's name is fixed where it can be, so that the next write clears away what a killed one left.
    writer = f".{os.getpid()}" if shared else ""
    draft = target.with_name(f".{target.name[:200]}{writer}.enso-tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise CouldNotRun(Problem(f"can't be written: {error.strerror}", str(path))) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def require_writable(path: Path, name: str) -> None:
    """Raise InputError for a path that `write_atomically` would fail on later, or shouldn't replace."""
    target = Path(os.path.realpath(path))
    try:
        target.lstat()  # Whether `exists` would raise depends on the version of Python.
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            raise InputError(Problem("can't be written, because its name is too long", name)) from None
    if target.is_dir():
        raise InputError(Problem("this is a folder; name a file", name))
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise InputError(Problem("the file is read-only; make it writable", name))
    folder = nearest_existing(target.parent)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(Problem(f"can't be written, because {folder} is not a writable folder", name))


def nearest_existing(path: Path) -> Path:
    """Return the path if it exists, or else the nearest folder above it that does."""
    while not os.path.lexists(path):
        path = path.parent
    return path


def nearest_folder(path: Path) -> Path:
    """Return the path if it is a folder, or else the nearest folder above it."""
    while not path.is_dir():
        path = path.parent
    return path


def relative_name(path: Path, start: Path) -> str:
    """Return a path from another, spelled as git and stories spell it."""
    return Path(os.path.relpath(path, start)).as_posix()


def text_of(path: Path) -> str | None:
    """Return any file as text with `\\n` for line ends, or None if it is absent."""
    data = read_if_present(path)
    if data is None:
        return None
    try:
        return decode(data, path.name).replace("\r\n", "\n")
    except InputError:
        return data.decode(errors="replace")


def modified_at(path: Path) -> int | None:
    """Return a file's modification time in nanoseconds, or None if it is absent."""
    with suppress(OSError):
        return path.lstat().st_mtime_ns
    return None


def name_within(path: Path, folder: Path) -> str:
    """Return a path from a folder, or the whole path if it lies outside."""
    if path.is_relative_to(folder):
        return path.relative_to(folder).as_posix()
    return str(path)
