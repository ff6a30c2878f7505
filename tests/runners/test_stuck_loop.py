"""A loop is stuck when a failure repeats, whatever times are printed with it."""

CHECK = """test "$(cat src/value)" = right && exit
echo "$(date '+%F %T').$RANDOM ERROR got $(cat src/value) (took 0.$RANDOM s)"
echo "1 failed in 0.${RANDOM}s"
exit 1
"""


def test_the_same_value_with_other_timings_is_a_stuck_loop(project):
    project.story("`bash check.sh` passes", files={"check.sh": CHECK, "src/value": "nothing\n"})
    generator = project.agent(*(f"echo '{value}' > src/value" for value in ("5 s", "5 s", "right")))
    result = project.run(generator).json
    assert (result["status"], result["reason"], result["iteration"]) == ("ESCALATED", "STUCK_LOOP", 2)


TAKING_TURNS = """test "$(cat src/value)" = right && exit
[ "$(cat src/value)" = first ] && { echo "it is wrong" >&2; sleep 0.2; }
echo checking; sleep 0.2
[ "$(cat src/value)" = first ] || echo "it is wrong" >&2
exit 1
"""


def test_the_order_in_which_stdout_and_stderr_arrive_is_no_progress(project):
    project.story("`bash check.sh` passes", files={"check.sh": TAKING_TURNS, "src/value": "nothing\n"})
    generator = project.agent(*(f"echo {value} > src/value" for value in ("first", "second", "right")))
    result = project.run(generator).json
    assert (result["reason"], result["iteration"]) == ("STUCK_LOOP", 2)
