"""Turn the blocks of a Verification section into criteria. When in doubt, nothing runs and nothing passes.

`entries` cuts the blocks into entries, with the help of `labels`, `pairs` and `fences`. `reading` makes a
criterion of each: `assertions` reads claims about files, `prose` finds the commands in a line, `refusals`
says which of those must not run, and `steps` gives the rest their scripts and conditions.
`requirement_checks` decides which Acceptance Criteria are plain enough to be read in the same way.
"""
