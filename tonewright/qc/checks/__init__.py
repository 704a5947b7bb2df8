"""The quality checks.

A new check is a new file here, with its own settings, and not a new field of an old one. Register it in
`config/registry.py` for specs to name, or list it in `config/checks.py` to have it always run.
"""
