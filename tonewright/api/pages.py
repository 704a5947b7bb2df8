"""The report and the rating page."""

__all__: list[str] = []
