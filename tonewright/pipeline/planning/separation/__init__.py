"""Keeping splits apart: which voices, sounds, topics and generators each may use."""
