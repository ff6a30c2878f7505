"""From the lines of a Verification section to criteria. When in doubt, nothing runs and nothing passes.

Other packages call `reading`: `read_entry` for a command with its `pass_when`, and `read_line` for one
line of Markdown. The items of scope lists are cleaned by `harness.stories.scope.scope_paths`.
"""
