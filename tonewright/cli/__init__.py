"""The `tonewright` command: thin wrappers over `tonewright.api`."""
