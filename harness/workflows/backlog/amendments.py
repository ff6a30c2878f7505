"""A story in a worktree has two copies. What a person amends in their own checkout must reach the other."""

from harness.errors import InputError, Problem
from harness.evaluation.project import Site
from harness.files import read_if_present, write_atomically
from harness.stories.document import Splice
from harness.stories.guard import contract_digest
from harness.stories.model import Dialect


def with_amendments(ours: Site, theirs: Site) -> Site:
    """The worktree's copy, with the checkout's contract if that alone has changed since they last met."""
    memory = ours.state / "contract-in-worktree"
    here, there = contract_digest(ours.story), contract_digest(theirs.story)
    last = (read_if_present(memory) or here.encode()).decode()
    if here not in (last, there):
        if there != last or ours.story.dialect is Dialect.V1:
            message = (
                f"its contract has changed here, and its loop is in {theirs.path}; make the two the same"
            )
            raise InputError(Problem(message, ours.story.name))
        plan, looped = ours.story.document, theirs.story.document
        plan = plan.edited(Splice(each.span, "") for each in plan.records)
        records = "".join(looped.source(each.span) for each in looped.records)
        with theirs.lock():
            theirs = theirs.save(plan.edited([plan.appending(records)]))
    write_atomically(memory, here.encode())
    return theirs
