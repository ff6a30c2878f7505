"""Result records of each kind, for the tests of the renderers."""

from dataclasses import replace

from harness.results import (
    CheckResult,
    Citation,
    Decider,
    Finding,
    Iteration,
    Outcome,
    Reason,
    Result,
    Source,
    Status,
    Tier,
)
from harness.usage import Usage
from tests.support import STORY

PASSED = CheckResult(
    "V1",
    20,
    "`make lint` passes",
    Outcome.PASS,
    Decider.TOOL,
    0,
    "/logs/V1.log",
    0.2,
    ("make lint",),
    output="clean",
)
FAILED = CheckResult(
    "V2",
    21,
    "`make test` passes",
    Outcome.FAIL,
    Decider.TOOL,
    2,
    "/logs/V2.log",
    1.5,
    ("make test",),
    "exit_code == 0",
    "the exit code was 2",
    "1 failed, 4 passed",
)
MENDED = replace(FAILED, result=Outcome.PASS, exit_code=0, reason="", output="all 5 passed")
OPEN = CheckResult("V3", 22, "The page reads well", reason="only a person can decide it")

FAILURE = Finding(
    Tier.OBJECTIVE, Source.CHECK, "V2 failed", "check:2", criterion="V2", detail=FAILED.output, id="F1"
)
BREACH = Finding(
    Tier.OBJECTIVE,
    Source.CONVENTION,
    "no-print: use the logger",
    "rule:no-print:src/a.py",
    "src/a.py",
    7,
    Citation("conventions/python.md", "Logging", "Library code logs."),
    id="F2",
)
DOUBT = Finding(Tier.SUBJECTIVE, Source.CHECK, "V3 is undecided", "undecided:3", criterion="V3", id="F1")
DIFF = (
    "diff --git a/src/a.sql b/src/a.sql\nindex 1..2\n--- a/src/a.sql\n+++ b/src/a.sql\n"
    "@@ -1,2 +1,2 @@\n keep\n--- old\n+new\n"
)

ACCEPTED = Result("docs/stories/STORY-002.md", Status.ACCEPTED, checks=(PASSED, MENDED))
HONOURING = replace(ACCEPTED, honoured=("a person passed V3", "a person allowed the change to setup.cfg"))
REJECTED = Result(STORY, Status.REJECTED, checks=(PASSED, FAILED, OPEN), findings=(FAILURE, BREACH))
PAUSED = Result(
    STORY,
    Status.ESCALATED,
    Reason.SUBJECTIVE_DISAGREEMENT,
    2,
    "Make it work",
    (PASSED, MENDED, OPEN),
    (DOUBT,),
    notes=("scope went unchecked",),
    question="Does V3 hold?",
    next_commands=(f"enso rule {STORY} --pass V3",),
    history=(
        Iteration(
            1, Status.REJECTED, "A first try", REJECTED.checks, REJECTED.findings, ("src/a.sql",), DIFF, 75
        ),
        Iteration(
            2, Status.ESCALATED, "Mended", (PASSED, MENDED, OPEN), (DOUBT,), usage=Usage(900, 50, 0.25)
        ),
    ),
    usage=Usage(900, 50, 0.25),
)
OUT_OF_MONEY = Result(STORY, Status.ESCALATED, Reason.BUDGET, checks=(PASSED,))
INVALID = Result(
    "docs/stories/bad.md", Status.INVALID, errors=("docs/stories/bad.md:4: it has no criterion",)
)
BROKEN = Result("", Status.ERROR, errors=("git is not on PATH",))
EVERY_KIND = (ACCEPTED, HONOURING, REJECTED, PAUSED, OUT_OF_MONEY, INVALID, BROKEN)

HOSTILE = (
    "start</pre><script>document.title='owned'</script><img src=x onerror=alert(1)> ]]> "
    "\x1b[31mred\x1b[0m \0 {0} 100%0A "
    "\udcff \ud800 \uffff a|b `c|d\\|e` [link](http://example.invalid) ![i](x) ##[error]old \" ' &amp;\n"
    "::error::forged\r::stop-commands::x\n```\n# Heading\n</details>\n<!-- end"
)


def saying(text):
    """A loop's result with this text wherever a story, a command or an agent can put some."""
    check = CheckResult(text, 3, text, Outcome.FAIL, Decider.TOOL, 1, text, 1, (text,), text, text, text)
    cited = Finding(
        Tier.OBJECTIVE, Source.CONVENTION, text, text, text, 2, Citation(text, text, text), detail=text
    )
    turn = Iteration(1, Status.REJECTED, text, (check,), (cited,), (text,), f"diff --git {text}\n+{text}")
    lists = dict.fromkeys(("notes", "errors", "conventions", "honoured", "next_commands"), (text,))
    return Result(
        text,
        Status.ERROR,
        None,
        1,
        text,
        (check,),
        (cited,),
        question=text,
        history=(turn,),
        prefix=text,
        **lists,
    )
