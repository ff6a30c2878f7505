"""Parse the exact form of an expectation. It is never evaluated as code, and a mistake in it is never prose."""

import re
from collections.abc import Callable
from typing import Literal, cast, get_args

from harness.errors import InputError
from harness.stories.conditions import (
    Comparison,
    Condition,
    IsEmpty,
    Joined,
    Not,
    Operator,
    Subject,
    WithinScope,
)
from harness.text import one_line

MAX_DEPTH = 32
MAX_LENGTH = 10_000

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|“[^“”]*”|[<>=!~]+|[()]|[^\s()<>=!~"'“]+|\S""", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]{1,18})?|\.[0-9]{1,18})")
_SECONDS = re.compile(r"([0-9.]+)(ms|s)")
_OPENING = re.compile(
    r"""(?:not\b|[\s(])*(?:
        exit_code\b | changes\ within\ scope\W*(?:$|and\b|or\b)
      | (?:stdout|stderr|output|duration)\s*(?:[<>=]|!=)
      | (?:stdout|stderr|output)\ (?:is\ (?:not\ )?empty\W*(?:$|and\b|or\b)|(?:not\ )?(?:contains?|match(?:es)?)\s*(?:["'“]|$))
      | (?:stdout|stderr)\ (?:contains|matches)\ [^\s`]+$
      | [a-z_-]{3,12}\s*(?:==|!=)
      | (?:std|out)[a-z_]{1,6}\ [a-z_]{4,12}\ "[^"]*"$
    )""",
    re.VERBOSE,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}


def is_exact(text: str) -> bool:
    """Whether the text sets out to be an exact form, well made or not."""
    return _OPENING.match(text[:MAX_LENGTH]) is not None


def parse_exact(text: str) -> Condition:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the expectation is longer than {MAX_LENGTH:,} characters; shorten it")
    parser = _Parser(text)
    condition = parser.either(0)
    if parser.tokens:
        raise parser.expected("`and`, `or` or the end", parser.take())
    return condition


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = _TOKEN.findall(text.strip().removesuffix("."))[::-1]

    def either(self, depth: int) -> Condition:
        return self._joined("or", lambda: self._joined("and", lambda: self._operand(depth)))

    def take(self) -> str:
        return self.tokens.pop() if self.tokens else ""

    def expected(self, what: str, token: str) -> InputError:
        found = f"has `{one_line(token, 40)}`" if token else "ends"
        return InputError(
            f"the expectation `{one_line(self.text, 80)}` {found} too early; put {what} there"
            if not token
            else f"the expectation `{one_line(self.text, 80)}` {found} where it can't be; put {what} there"
        )

    def _accept(self, *words: str) -> bool:
        found = self.tokens[: -len(words) - 1 : -1] == list(words)
        if found:
            del self.tokens[-len(words) :]
        return found

    def _joined(self, word: Literal["and", "or"], operand: Callable[[], Condition]) -> Condition:
        operands = [operand()]
        while self._accept(word):
            operands.append(operand())
        return operands[0] if len(operands) == 1 else Joined(word, tuple(operands))

    def _operand(self, depth: int) -> Condition:
        if depth > MAX_DEPTH:
            raise InputError(f"the expectation nests more than {MAX_DEPTH} deep; flatten it")
        if self._accept("not"):
            return Not(self._operand(depth + 1))
        if self._accept("("):
            inner = self.either(depth + 1)
            if not self._accept(")"):
                raise self.expected("`)`", self.take())
            return inner
        if self._accept("changes", "within", "scope"):
            return WithinScope()
        if (subject := self.take()) not in get_args(Subject):
            raise self.expected(f"one of {', '.join(get_args(Subject))}", subject)
        return (
            self._number_test(subject) if subject in ("exit_code", "duration") else self._text_test(subject)
        )

    def _operator(self, allowed: tuple[str, ...], named: str) -> Operator:
        if (operator := self.take()) not in allowed:
            raise self.expected(f"one of {named}", operator)
        return cast(Operator, operator)

    def _number_test(self, subject: str) -> Condition:
        signs = get_args(Operator)[:6]
        operator, token = self._operator(signs, " ".join(signs)), self.take()
        timed = _SECONDS.fullmatch(token) if subject == "duration" else None
        number = _number(timed[1] if timed else token)
        if number is None:
            raise self.expected("a number", token)
        return Comparison(
            cast(Subject, subject), operator, number / 1000 if timed and timed[2] == "ms" else number
        )

    def _text_test(self, name: str) -> Condition:
        subject = cast(Subject, name)
        if self._accept("is", "empty"):
            return IsEmpty(subject)
        if self._accept("is", "not", "empty"):
            return Not(IsEmpty(subject))
        negated = self._accept("not")
        operator = self._operator(get_args(Operator), f"{' '.join(get_args(Operator))}, or `is empty`,")
        test = Comparison(subject, operator, self._value(operator))
        return Not(test) if negated else test

    def _value(self, operator: Operator) -> str | int | float:
        token = self.take()
        is_text = len(token) > 1 and token[0] in "\"'“"
        if operator in ("<", "<=", ">", ">=") or (operator in ("==", "!=") and not is_text):
            number = _number(token)
            if number is None:
                raise self.expected("a number" if operator[0] in "<>" else 'a number or "quoted text"', token)
            return number
        if not is_text:
            raise self.expected('"quoted text"', token)
        if operator == "matches":
            return _regex(token[1:-1])
        return (
            re.sub(r"\\(.)", lambda hit: _ESCAPES.get(hit[1], hit[0]), token[1:-1])
            if token[0] == '"'
            else token[1:-1]
        )


def _number(token: str) -> int | float | None:
    if not _NUMBER.fullmatch(token):
        return None
    return float(token) if "." in token else int(token)


def _regex(source: str) -> str:
    import regex  # slow to import

    try:
        regex.compile(source)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise InputError(
            f"`{one_line(source, 80)}` is not a regular expression ({error}); correct it"
        ) from None
    return source
