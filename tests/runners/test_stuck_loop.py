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
