"""A dataset in a trainer's format: one file a format, and what they share."""
