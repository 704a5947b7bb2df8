"""Scores of a model's replies, and agreement between raters."""

__all__: list[str] = []
