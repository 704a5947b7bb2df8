"""The quality checks, one file each. `config/checks.py` lists those that a spec runs."""
