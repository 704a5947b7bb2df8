"""Measurements of text: word errors, similarity and whether a line can be spoken."""
