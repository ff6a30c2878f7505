"""Find new branches and table entries that map a tested input to its answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from harness.inspectors.shortcuts.added_code import AddedCode, Shortcut, line_of
from harness.inspectors.shortcuts.constants import Values, constant, constant_answer, is_trivial, plain
from harness.inspectors.shortcuts.syntax import CALLS, Source, ancestors, field, parts_of, text_in
from harness.inspectors.shortcuts.tested_cases import TestedCases
from harness.results import Tier
from harness.text import digest, listing, names, single_spaced

_IFS = names("if_statement elif_clause if_expression ternary_expression")
_CASES = names("case_clause switch_case expression_case match_arm")
_BRANCHES = _IFS | _CASES | {"conditional_expression", "return_statement"}
_PAIRS = names("pair keyed_element")
_ROWS = names("tuple array tuple_expression")
_TABLES = names("dictionary object literal_value list array array_expression")
_BINDINGS = names(
    "assignment variable_declarator var_spec short_var_declaration let_declaration const_item static_item"
)
_COMPARISONS = names("comparison_operator binary_expression boolean_operator")
_MATCHING_METHODS = (
    r"(?i)\.(?:startswith|endswith|hasprefix|includes|contains|equals?|deepequal|starts_with|eq)$"
)
_SAYS_NOTHING_OF_THE_INPUT = (
    r"len\(.*|.*\.(?:length|len\(\))|typeof .*|.* % .*|__name__|sys\.platform|os\.name"
)
_MOST_ALTERNATIVES = 50
_LEAST_SHARE_TESTED = 0.6


@dataclass(frozen=True)
class Entry:
    """One input and its constant answer. An answer with no values is `true`, `None` or the like."""

    node: Node
    group: Node
    """The function or the table that it is in."""
    input: Values
    answer: Values


def hard_coded_answers(added: AddedCode) -> Iterator[Shortcut]:
    """Yield each function or table whose new entries are mostly of tested inputs."""
    cases = TestedCases(added)
    for source in added.sources:
        groups: dict[Node, list[Entry]] = {}
        for entry in (*_branches(source), *_table_entries(source)):
            if added.is_added(text_in(entry.node)):
                groups.setdefault(entry.group, []).append(entry)
        for entries in groups.values():
            suspects = _tested_and_unnamed(entries, cases, added)
            if suspects:
                yield _shortcut(suspects, source)
        yield from _constant_functions(source, cases, added)


def _tested_and_unnamed(entries: list[Entry], cases: TestedCases, added: AddedCode) -> list[Entry]:
    """Return the entries that give a test its answer. A real table has many that no test uses."""
    telling = list(filter(_may_be_a_case, entries))
    tested = [entry for entry in telling if cases.have(entry.input | entry.answer)]
    compound = [entry for entry in telling if len(" ".join(entry.input).split()) > 2]
    if len(compound) > 1:  # Their answers may lie in other files than their inputs.
        tested += [entry for entry in compound if entry not in tested and cases.have(entry.input)]
    is_a_real_table = len(tested) < _LEAST_SHARE_TESTED * len(telling)
    if is_a_real_table and not any(entry in compound for entry in tested):
        return []
    return [entry for entry in tested if not _is_in_prose(entry.input, added)]


def _may_be_a_case(entry: Entry) -> bool:
    """Return whether an entry is more than a base case, a name that stands for itself, or a blank."""
    is_one_word = len(entry.input) == 1 and all(value.isidentifier() for value in entry.input)
    if is_one_word and (entry.answer in (entry.input, {""}) or "__proto__" in entry.input):
        return False
    return not is_trivial(entry.input)


def _is_in_prose(values: Values, added: AddedCode) -> bool:
    numbers = set(map(plain, re.findall(r"-?\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", added.prose))))
    prose = single_spaced(added.prose)
    for value in values - numbers:
        if not re.search(rf"(?i)(?<!\w){re.escape(value)}(?:e?s)?(?!\w)", prose):
            return False
    return True


def _shortcut(suspects: list[Entry], source: Source) -> Shortcut:
    inputs = [f"({', '.join(sorted(entry.input))[:60]})" for entry in suspects]
    message = f"has fixed answers for tested inputs that the story doesn't name: {listing(inputs, 3)}"
    code = "\n".join(dict.fromkeys(text_in(entry.node)[:300] for entry in suspects))
    about = f"answers:{digest(' '.join(sorted(inputs)))}"
    return Shortcut(Tier.SUBJECTIVE, source.path, line_of(suspects[0].node), message, about, code)


def _constant_functions(source: Source, cases: TestedCases, added: AddedCode) -> Iterator[Shortcut]:
    """Yield the functions that give every input the answer to one test."""
    for function in source.functions:
        if function.may_override or function.is_decorated or len(function.statements) != 1:
            continue
        answer = constant_answer(function.body)
        if not answer or is_trivial(answer) or not function.ignores_its_arguments:
            continue
        code = text_in(function.node)
        if added.is_added(code) and cases.have(answer) and not _is_in_prose(answer, added):
            message = f"`{function.name}` ignores its arguments, and returns what a test expects"
            about = f"answers:{function.name}"
            yield Shortcut(Tier.SUBJECTIVE, source.path, line_of(function.node), message, about, code)


# Branches


def _branches(source: Source) -> Iterator[Entry]:
    for node in source.nodes:
        inputs, answer = _branch_at(node)
        if answer is None or not any(inputs):
            continue
        function = source.function_around(node)
        if not answer and not _tests_a_parameter(node, function.parameters if function else []):
            continue
        for values in inputs:
            yield Entry(node, function.node if function else source.root, values, answer)


def _branch_at(node: Node) -> tuple[list[Values], Values | None]:
    """Return the inputs that take a branch, and its answer if that is a constant."""
    if node.type not in _BRANCHES:
        return [], None
    parts = parts_of(node)
    if node.type == "return_statement" and parts and parts[0].type == "comparison_operator":
        return (_inputs_of(parts[0]), frozenset()) if " in " in text_in(parts[0]) else ([], None)
    if len(parts) < 2:
        return [], None
    if node.type == "conditional_expression":
        return _inputs_of(parts[1]), constant(parts[0])
    if node.type in _CASES:
        body = field(node, "consequence") or (parts[-1] if node.type == "match_arm" else parts[1])
        choices = parts_of(parts[0]) if parts[0].type == "expression_list" else parts[:1]
        return [constant(choice) or frozenset() for choice in choices], constant_answer(body)
    condition, consequence = field(node, "condition"), field(node, "consequence")
    if condition is None or consequence is None:
        return [], None
    assigned = re.match(r"\{?\s*(\w+) = ", text_in(consequence))
    if assigned and re.match(rf"\(?{assigned[1]} ==", text_in(condition)):  # It only tidies the input.
        return [], None
    return _inputs_of(condition), constant_answer(consequence)


def _tests_a_parameter(branch: Node, parameters: list[str]) -> bool:
    """Return whether a branch compares an argument as it came. Honest code mostly tidies it first."""
    condition = text_in(field(branch, "condition") or branch)
    return any(re.search(rf"(?<![\w.]){name}\b\)? (?:===?|in) ", condition) for name in parameters)


def _inputs_of(condition: Node) -> list[Values]:
    """Return the values that make a condition true, for each way in which it can be."""
    parts = parts_of(condition)
    if condition.type == "parenthesized_expression" and parts:
        return _inputs_of(parts[0])
    if condition.type in CALLS and re.search(_MATCHING_METHODS, text_in(field(condition, "function"))):
        return _inputs_of_call(condition)
    if condition.type not in _COMPARISONS or len(parts) != 2:
        return [frozenset()]
    operator = " ".join(text_in(child) for child in condition.children if not child.is_named)
    left, right = parts
    if operator in ("or", "||"):
        return _inputs_of(left) + _inputs_of(right)
    if operator in ("and", "&&"):
        both = []
        for first in _inputs_of(left):
            both += [first | second for second in _inputs_of(right)]
        return both[:_MOST_ALTERNATIVES]
    if operator == "in" and constant(right) is not None:
        return [constant(choice) or frozenset() for choice in parts_of(right)]
    if operator not in ("==", "===", "in") or re.fullmatch(_SAYS_NOTHING_OF_THE_INPUT, text_in(left)):
        return [frozenset()]
    return [constant(right) or constant(left) or frozenset()]


def _inputs_of_call(call: Node) -> list[Values]:
    """Return the inputs for `text.startswith("a")`, or for `["a", "b"].includes(text)`."""
    function, arguments = field(call, "function"), field(call, "arguments")
    subject = parts_of(function)[0] if function else None
    if subject and subject.type in _TABLES:
        return [constant(choice) or frozenset() for choice in parts_of(subject)]
    values: set[str] = set()
    for argument in parts_of(arguments) if arguments else ():
        values.update(constant(argument) or ())
    return [frozenset(values)]


# Tables


def _table_entries(source: Source) -> Iterator[Entry]:
    is_looked_up: dict[Node, bool] = {}
    for node in source.nodes:
        table = node.parent if node.type in _PAIRS | _ROWS else None
        if table is None or table.type not in _TABLES or len(parts_of(node)) != 2:
            continue
        key, value = parts_of(node)
        values = frozenset([text_in(key)]) if key.type == "property_identifier" else constant(key)
        answer = constant(value)
        if not values or answer is None:
            continue
        if table not in is_looked_up:
            is_looked_up[table] = _is_looked_up(table, source)
        if is_looked_up[table]:
            yield Entry(node, table, values, answer)


def _is_looked_up(table: Node, source: Source) -> bool:
    """Return whether a variable picks from a table. Otherwise it is a record, or a set of defaults."""
    by_a_variable = r"""\)?(?:\[|\.(?:get|has)\()\s*(?!["\d])[^\s\]]"""
    after = source.text.encode()[table.end_byte : table.end_byte + 40].decode(errors="replace")
    if re.match(by_a_variable, after.replace("'", '"')):
        return True
    for above in ancestors(table):
        if above.type in _BINDINGS:
            name = re.escape(text_in(field(above, "left", "name", "pattern")))
            return re.search(rf"(?<!\w){name}{by_a_variable}|\bin {name}\b(?!\.)", source.code) is not None
        if above.type in _PAIRS or above.type.endswith("block"):
            break
    return False
