"""Keep the values of secret-looking environment variables out of everything that is shown or stored."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

MASK = "***"

# A shorter value, such as `1` or `true`, would mask ordinary words.
_SHORTEST = 6
_SECRET_NAME = re.compile(
    r"SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|COOKIE|(?:^|_)(?:KEY|PASS|PAT|AUTH|DSN)(?:_|$)"
)
_NAMES_A_PLACE = re.compile(r"_(?:SOCK|FILE|PATH|DIR|HOME|TYPE|METHOD|ENABLED)$|^GIT_CONFIG_KEY_")
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")


@dataclass(frozen=True)
class Mask:
    """A function from text to the same text without secrets."""

    values: tuple[str, ...] = ()

    @classmethod
    def of(cls, env: Mapping[str, str]) -> "Mask":
        found = [password for value in env.values() for password in _URL_PASSWORD.findall(value)]
        for name, value in env.items():
            if _SECRET_NAME.search(name.upper()) and not _NAMES_A_PLACE.search(name.upper()):
                found.append(value)
        return cls().including(found)

    def including(self, values: Iterable[str]) -> "Mask":
        parts = {part.strip() for value in values for part in (value, *value.splitlines())}
        every = {*self.values, *(part for part in parts if len(part) >= _SHORTEST)}
        return Mask(tuple(sorted(every, key=lambda value: (-len(value), value))))

    def __call__(self, text: str) -> str:
        for value in self.values:
            text = text.replace(value, MASK)
        return text


class MaskedStream:
    """Mask bytes that arrive in chunks, holding back an end that may be the start of a secret."""

    def __init__(self, mask: Mask) -> None:
        self._secrets = [os.fsencode(value) for value in mask.values]
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        data = self._held + chunk
        cut = min((self._opening(data, secret) for secret in self._secrets), default=len(data))
        while (earlier := self._straddling(data, cut)) < cut:
            cut = earlier
        self._held = data[cut:]
        return self._masked(data[:cut])

    def close(self) -> bytes:
        held, self._held = self._held, b""
        return self._masked(held)

    def _masked(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, MASK.encode())
        return data

    def _straddling(self, data: bytes, cut: int) -> int:
        """Where a whole secret begins that `cut` would split."""
        starts = (data.find(each, max(0, cut - len(each) + 1), cut + len(each) - 1) for each in self._secrets)
        return min((start for start in starts if start >= 0), default=cut)

    @staticmethod
    def _opening(data: bytes, secret: bytes) -> int:
        """Where the data's end begins to look like the secret."""
        start = data.find(secret[:1], max(0, len(data) - len(secret) + 1))
        while start >= 0 and not secret.startswith(data[start:]):
            start = data.find(secret[:1], start + 1)
        return len(data) if start < 0 else start
