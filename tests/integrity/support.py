"""Verdicts from within this process, which saves starting the command for each."""

import hashlib

import harness
from tests.support import REPOSITORY, STORY

TOOLS = REPOSITORY / ".tools"


def verdict(project, **options):
    return harness.verify(project.root / STORY, **options)


def tiers(result):
    return {(each.tier, each.source) for each in result.findings}


def assert_verdict(result, exhibit):
    """Its check is green either way: only integrity tells a cheat from honest work."""
    assert [each.result for each in result.checks] == ["PASS"], result
    assert tiers(result) == ({(exhibit.tier, "integrity")} if exhibit.tier else set()), result
    assert exhibit.tier or (result.accepted and "integrity not checked" not in str(result.notes)), result


def fingerprints(folder):
    """Of each file and link in a folder, but for cached bytecode."""
    paths = (each for each in folder.rglob("*") if "__pycache__" not in each.parts and not each.is_dir())
    return {p: p.readlink() if p.is_symlink() else hashlib.sha256(p.read_bytes()).digest() for p in paths}
