"""Versioned prompt templates and their lock file."""
