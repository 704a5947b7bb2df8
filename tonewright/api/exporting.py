"""A dataset in a trainer's format."""

__all__: list[str] = []
