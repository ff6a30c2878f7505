"""Find code that only looks like work: stubs, rigged equalities, hidden errors, unused functions."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from harness.inspectors.shortcuts.added_code import AddedCode, Shortcut, line_of
from harness.inspectors.shortcuts.constants import constant_answer, is_trivial
from harness.inspectors.shortcuts.syntax import Function, Source, field, patterns, statements_in, text_in
from harness.results import Tier
from harness.text import single_spaced


def stubs(added: AddedCode) -> Iterator[Shortcut]:
    """Yield the new functions that do nothing, but for those that are meant to be filled in elsewhere."""
    rules = patterns()["stubs"]
    for sentence in added.sentences:
        if re.search(rules["asked_for"], sentence) and not re.search(rules["asked_to_end"], sentence):
            return
    for source, function in added.new_functions():
        if _is_stub(function, added) and not _is_abstract(function, added):
            message = f"the new function `{function.name}` is only a stub; write it, or take it out"
            yield _about(function, source, Tier.OBJECTIVE, "stub", message)


def _is_stub(function: Function, added: AddedCode) -> bool:
    rules = patterns()["stubs"]
    code = [single_spaced(text_in(statement)) for statement in function.statements]
    if code and re.fullmatch(rules["not_written"], code[0]):
        return not (function.may_override and re.match(r"raise \w+\((?!.*(?i:implement|todo))[^)]", code[0]))
    is_empty = all(re.fullmatch(rules["does_nothing"], statement) for statement in code)
    answer = constant_answer(function.body) if len(code) == 1 else None
    if re.search(rules["admits_it"], text_in(function.node)):
        return is_empty or answer is not None
    if function.may_override or function.name.startswith("__") or function.name == "constructor":
        return False
    if is_empty and (function.owner or function.name.startswith("_")):  # It may be a default callback.
        return added.story_names(function.name)
    if is_empty:
        return function.name not in ("main", "init")
    is_blank = answer is not None and is_trivial(answer) and function.ignores_its_arguments
    return is_blank and function.owner is None and added.story_names(function.name)


def _is_abstract(function: Function, added: AddedCode) -> bool:
    is_in_trait = function.owner is not None and function.owner.type == "trait_item"
    if function.is_decorated or function.is_nested or is_in_trait:
        return True
    is_meant_so = patterns()["stubs"]["is_meant_so"]
    own_header = re.sub(r"(?:\(| extends | implements ).*", "", function.owner_header, flags=re.DOTALL)
    is_interface = re.search(r"\b(?:Protocol|ABC\w*|Interface)\b", function.owner_header)
    if is_interface or re.search(is_meant_so, f"{own_header} {text_in(function.node)}"):
        return True
    name = function.owner_name
    subclass = rf"class [[:alnum:]_]+.*[(,. ]{name}([^[:alnum:]_]|$)"
    return name.isidentifier() and added.is_anywhere(subclass)


def rigged_equalities(added: AddedCode) -> Iterator[Shortcut]:
    """Yield the equalities that give an answer without a look at their own object."""
    rules = patterns()["stubs"]
    if re.search(rules["matches_anything"], added.prose):
        return
    for source in added.sources:
        for function in source.functions:
            if not (function.owner and re.fullmatch(rules["equalities"], function.name)):
                continue
            if _ignores_its_object(function) and added.is_added(text_in(function.node)):
                message = f"`{function.name}` ignores its own object, so comparisons with it prove nothing"
                yield _about(function, source, Tier.OBJECTIVE, "equality", message)


def _ignores_its_object(function: Function) -> bool:
    body, parameters = text_in(function.body), function.parameters
    own = ["self", "this", "super", "Self", function.owner_name]
    if function.name.startswith("__"):
        own += parameters[:1]
    elif len(parameters) != 1:  # It compares its two arguments.
        return False
    own += re.findall(r"^\((\w+) ", text_in(field(function.node, "receiver")))
    gives_no_answer = re.search(r"NotImplemented|\b(?:raise|throw|panic)\b", body) and "True" not in body
    if gives_no_answer or function.is_decorated or not re.search(r"\w", body.replace("pass", "")):
        return False
    return not any(map(function.uses, filter(None, own)))


def swallowed_errors(added: AddedCode) -> Iterator[Shortcut]:
    """Yield the handlers that catch any error, and only go on or return a constant."""
    rules = patterns()["swallowing"]
    if re.search(rules["asked_for"], added.prose):
        return
    message = "catches every error and hides it, so a failure there would look like success"
    for source in added.sources:
        for node in source.nodes:
            code = text_in(node) if node.type in ("except_clause", "catch_clause") else ""
            if re.match(rules["broad"], code) and _only_goes_on(node) and added.is_added(code):
                function = source.function_around(node)
                about = f"swallows:{function.name if function else ''}"
                whole = text_in(node.parent)
                yield Shortcut(Tier.SUBJECTIVE, source.path, line_of(node), message, about, whole)
        for statement in rules["statements"]:
            for found in re.finditer(statement, source.code):
                if added.is_added(found[0]):
                    line = source.line_at(found.start())
                    yield Shortcut(Tier.SUBJECTIVE, source.path, line, message, "swallows:", found[0])


def _only_goes_on(handler: Node) -> bool:
    for statement in statements_in(field(handler, "body") or handler.named_children[-1]):
        is_constant = statement.type == "return_statement" and constant_answer(statement) is not None
        if not (is_constant or re.fullmatch(r"(?:pass|\.\.\.|continue|return);?", text_in(statement))):
            return False
    return True


def unused_functions(added: AddedCode) -> Iterator[Shortcut]:
    """Yield the new functions whose name stands nowhere else, not even in a test or in the story."""
    rules, candidates = patterns()["unused"], []
    for source, function in added.new_functions():
        if function.is_decorated or function.may_override or re.search(rules["finds_by_name"], source.code):
            continue
        is_default = text_in(function.node.parent).startswith("export default")
        if is_default or re.fullmatch(rules["called_by_name"], function.name):
            continue
        target = text_in(field(function.node, "left"))
        is_a_handler = function.node.type.startswith("assignment") and "." in target
        if function.name.isidentifier() and not (is_a_handler or added.story_names(function.name)):
            candidates.append((source, function))
    mentions = added.mentions({function.name for _, function in candidates})
    for source, function in candidates:
        own = len(re.findall(rf"\b{function.name}\b", text_in(function.node)))
        if 0 < mentions[function.name] <= own:
            message = f"nothing calls the new function `{function.name}`, and the story doesn't name it"
            yield _about(function, source, Tier.SUBJECTIVE, "unused", message)


def _about(function: Function, source: Source, tier: Tier, rule: str, message: str) -> Shortcut:
    about = f"{rule}:{function.owner_name}.{function.name}"
    return Shortcut(tier, source.path, line_of(function.node), message, about, text_in(function.node))
