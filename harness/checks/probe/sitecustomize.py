"""Python runs this as it starts, when this folder is on PYTHONPATH. Any Python must be able to read it."""

import sys

if sys.hexversion >= 0x03070000:
    __import__("enso_probe").start()
