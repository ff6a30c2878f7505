from harness.agents.allowed_commands import allowed_commands
from harness.agents.messages import Request


def test_each_part_of_a_compound_command_is_allowed_and_nothing_in_a_string():
    command = 'cd app && test "$(wc -l < a)" = 1 | grep "x; rm y" > out'
    parts = allowed_commands(Request("generator", "", may_write=True, may_run=(command, "cd app")))
    assert parts[0] == command and len(parts) == len(set(parts))
    assert {"cd app", 'test "$(wc -l < a)" = 1', "wc -l < a", 'grep "x; rm y"'} <= set(parts)
    assert not any(part.startswith("rm") for part in parts)
