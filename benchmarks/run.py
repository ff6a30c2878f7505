"""Run every benchmark, or those that are named."""

import subprocess
import sys
from pathlib import Path

NAMES = ("peers", "loop", "reading", "conventions", "integrity", "gate")

if __name__ == "__main__":
    scripts = [Path(__file__).with_name(f"{name}.py") for name in sys.argv[1:] or NAMES]
    sys.exit(max([subprocess.run([sys.executable, script]).returncode for script in scripts]))
