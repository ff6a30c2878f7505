"""Tell English from other languages, so that words which aren't understood never count as agreement.

The words are in lower case, with `§` for each code span or quotation.
"""

import re

from harness.shell.parser import ParsedCommand
from harness.story.vocabulary import has_any

_WORD = re.compile(r"[^\W\d_]{2,}")


def is_foreign(words: str) -> bool:
    """Return whether the words have a letter that English lacks, or a common word of another language."""
    if not words.isascii():
        for letter in words:
            if letter.isalpha() and not letter.isascii():
                return True
    return has_any("foreign_words", words)


def is_english(words: str, parsed: ParsedCommand) -> bool:
    """Return whether the words are English. A lone name, or words from the command, pass for English too."""
    if is_foreign(words):
        return False
    return len(_words_not_in_command(words, parsed)) < 2 or has_any("english_words", words)


def says_it_is_there(words: str, parsed: ParsedCommand) -> bool:
    """Return whether the claim of a search says that something is there, or only names what is looked for."""
    if is_foreign(words):
        return False
    return has_any("claims_presence", words) or not _words_not_in_command(words, parsed)


def _words_not_in_command(words: str, parsed: ParsedCommand) -> list[str]:
    command = parsed.source.decode(errors="replace").lower()
    return [word for word in _WORD.findall(words) if word not in command]
