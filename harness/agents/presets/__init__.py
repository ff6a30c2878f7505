"""The coding agents that can be named in one word. What differs between them is in one file each."""

NAMES = ("claude", "codex", "opencode", "pi", "gemini", "aider")
