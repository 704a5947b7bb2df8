"""The records that every other package shares. Imports nothing else of Tonewright."""
