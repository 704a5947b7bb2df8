"""The parts of `scripts/fit_voices.py`."""
