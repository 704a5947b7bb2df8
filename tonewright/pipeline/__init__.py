"""The stages, as plain functions on batches, and the spec's way to its back ends."""
