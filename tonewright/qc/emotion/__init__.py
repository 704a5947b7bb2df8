"""Emotion classifiers, one file a kind."""
