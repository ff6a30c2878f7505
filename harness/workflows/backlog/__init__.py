"""Several stories in one call: in dependency order, and if asked each in a worktree of its own."""
