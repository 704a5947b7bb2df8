"""Model servers that run in an environment of their own."""

__all__: list[str] = []
