"""Checks that measure a clip or a script, and the gate that turns measurements into verdicts."""
