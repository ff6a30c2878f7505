"""How long a story takes to read, after imports, and whether that grows in line with its size."""

from functools import partial
from itertools import cycle, islice

from timing import interleaved, report, story

from harness.stories.document import Document
from harness.stories.reader import read_story

TARGET_SECONDS = 0.05
LINES = (
    "- [ ] `pytest tests/test_part_{n}.py -q` passes",
    "- [ ] `grep -rn 'old_name_{n}' src | wc -l` returns 0",
    '- [ ] `python -m app show {n}` → exit_code == 0 and stdout contains "item {n}"',
    "- [ ] No debug line is left: `grep -r DEBUG_{n} src`",
    "- [ ] `python -m app export {n}` prints a table that a newcomer can follow",
    '- [ ] `docs/part-{n}.md` contains "Usage"',
    "- [ ] The message for case {n} names the file, and says what to do next.",
)


def mixed(size: int, first: int = 0) -> bytes:
    """A story that is nearly all checks, of every kind, and no two alike."""
    lines = (line.format(n=n) + "\n" for n, line in enumerate(islice(cycle(LINES), size // 60), first))
    return (story([]) + "".join(lines)).encode()


def read(*versions: bytes) -> None:
    for data in versions:
        read_story(Document(data, "story.md"))


def main() -> None:
    # Ten stories in turn, so that nothing is remembered of one by the time it is read again.
    small = [mixed(10_000, 1000 * n) for n in range(10)]
    plain = [story([f"pytest tests/test_{n}.py" for n in range(count)]).encode() for count in (1, 1001)]
    seconds = interleaved(
        {
            "10 KB": partial(read, *small),
            "100 KB": partial(read, mixed(100_000)),
            "one": partial(read, plain[0]),
            "many": partial(read, plain[1]),
        },
        rounds=7,
    )
    report("read a 10 KB story of checks", seconds["10 KB"] / 10, TARGET_SECONDS, "the limit", 1)
    report("read 100 KB of checks", seconds["100 KB"], seconds["10 KB"], "ten of 10 KB", 1.3)
    print(f"{'each further plain check':<44}{seconds['many'] - seconds['one']:>10.2f} ms")


if __name__ == "__main__":
    main()
