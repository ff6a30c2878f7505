"""Make any bytes readable, and any text short and harmless to show."""

import codecs
import hashlib
import re
from collections.abc import Iterable, Iterator

from harness.errors import InputError, Problem

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_PIECE = 1 << 16
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])")
_BREAKS = re.compile(r"\r\n?|[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """Return the byte order mark, if any, and the codec of a saved file."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return mark, codec
    # Without a mark, UTF-16 shows in the NUL beside each ASCII character.
    start = data[:400]
    for pair, codec in ((rb"[\t-\r -~]\0", "utf-16-le"), (rb"\0[\t-\r -~]", "utf-16-be")):
        if sum(found.start() % 2 == 0 for found in re.finditer(pair, start)) > len(start) // 4:
            return b"", codec
    return b"", "utf-8"


def decode(data: bytes, path: str) -> str:
    """Return the text of a file that a person saved, with its own line ends and without its mark."""
    mark, codec = encoding_of(data)
    body = data[len(mark) :]
    binary = Problem("this is a binary file, not text; save it as UTF-8 text", path)
    try:
        text = body.decode(codec)
    except UnicodeDecodeError as error:
        if codec == "utf-8" and b"\0" in body:
            raise InputError(binary) from None
        line = body[: error.start].decode(codec).count("\n") + 1
        message = (
            f"byte 0x{body[error.start]:02x} is not valid {codec.upper()}, and the file "
            "doesn't say what encoding it has; save it as UTF-8"
        )
        raise InputError(Problem(message, path, line)) from None
    if "\0" in text:
        raise InputError(binary)
    return text


def as_text(content: bytes | None) -> str:
    """Return a source file's content as text with `\\n` for line ends. An absent file is empty."""
    return (content or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")


def printable(text: str) -> str:
    """Return text with no terminal codes or control characters, and only `\\n` between lines."""
    if len(text) <= _PIECE:
        return _UNPRINTABLE.sub("\ufffd", _BREAKS.sub("\n", uncoloured(text)))
    if not (_UNPRINTABLE.search(text) or _BREAKS.search(text)):
        return text
    return "".join(map(printable, _pieces(text)))


def uncoloured(text: str) -> str:
    return _ESCAPES.sub("", text)


def _pieces(text: str) -> Iterator[str]:
    """Cut long text into pieces, at line ends if it can. A million replacements at once take 50 MB."""
    start = 0
    while start < len(text):
        end = text.rfind("\n", start, start + _PIECE) + 1 or start + _PIECE
        yield text[start:end]
        start = end


def single_spaced(text: str | None) -> str:
    """Return text with one space between its words, so that no reformatting changes it."""
    return " ".join((text or "").split())


def one_line(text: str, limit: int = 200) -> str:
    """Return printable text on one line, cut short at the limit."""
    line = single_spaced(printable(text[: limit * 20]))
    if len(line) <= limit:
        return line
    return line[: limit - 1] + "…"


def excerpt(text: str, limit: int) -> str:
    """Cut text to about `limit` characters. More of the end is kept, since failures are summed up there."""
    if len(text) <= limit:
        return text
    head, tail = limit // 4, limit - limit // 4
    return f"{text[:head]}\n[… {len(text) - limit:,} characters left out …]\n{text[-tail:]}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Return `1 file` or `2 files`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def listing(names: Iterable[str], limit: int = 5) -> str:
    """Return `a, b, c and 4 more`."""
    every = list(names)
    shown = ", ".join(every[:limit])
    if len(every) <= limit:
        return shown
    return f"{shown} and {len(every) - limit:,} more"


def digest(data: str | bytes) -> str:
    """Return a short SHA-256, long enough that no second text with the same one can be found."""
    if isinstance(data, str):
        data = data.encode("utf-8", "surrogatepass")
    return hashlib.sha256(data).hexdigest()[:32]


def backticks(text: str, least: int = 1) -> str:
    """Return a run of backticks that nothing in the text can close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def names(text: str) -> frozenset[str]:
    """Return the set of words in a text."""
    return frozenset(text.split())
