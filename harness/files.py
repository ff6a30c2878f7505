"""Read and write files so that a crash leaves the old content or the new, never a mix."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

from harness.errors import CouldNotRun, InputError, Problem
from harness.text import decode


def read_input(path: Path, name: str, limit: int) -> bytes:
    """The bytes of a file that the user named, which they know as `name`."""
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
    """The bytes of a regular file. A folder, a pipe or a broken link counts as absent."""
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def write_atomically(path: Path, data: bytes, *, shared: bool = False) -> None:
    """Replace a file in one step, keeping its mode and any link to it. Others may write a `shared` one."""
    target = Path(os.path.realpath(path))
    # The name is otherwise fixed, so the next write clears away what a killed one left.
    draft = target.with_name(f".{target.name[:200]}{f'.{os.getpid()}' * shared}.enso-tmp")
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
    """Refuse now what `write_atomically` would fail on, or shouldn't replace, later."""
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
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(Problem(f"can't be written, because {folder} is not a writable folder", name))


def relative_name(path: Path, start: Path) -> str:
    """A path as git and stories spell it."""
    return Path(os.path.relpath(path, start)).as_posix()


def text_of(path: Path) -> str | None:
    data = read_if_present(path)
    if data is None:
        return None
    try:
        return decode(data, path.name).replace("\r\n", "\n")
    except InputError:
        return data.decode(errors="replace")


def modified_at(path: Path) -> int | None:
    with suppress(OSError):
        return path.lstat().st_mtime_ns
    return None
