"""Everything that differs by language. To add one, see `registry`."""
