"""Script writers. The embedded server and remote ones are reached through the same client."""
