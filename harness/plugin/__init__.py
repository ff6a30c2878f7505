"""Stories in the user's own pytest session. `pytest_enso.py` loads this once a story is asked for."""
