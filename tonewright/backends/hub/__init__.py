"""Pinned model downloads and their one-time conversion."""
