"""Servers that run in a model's own environment. Each is one file that imports nothing of ours."""
