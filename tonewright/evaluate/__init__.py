"""Scores of a model's replies, one file a protocol, and agreement between raters."""
