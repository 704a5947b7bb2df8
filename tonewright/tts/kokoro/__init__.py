"""The embedded Kokoro engine."""
