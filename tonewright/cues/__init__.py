"""Rate, volume, sound events, scenes and channels, rendered into speech and measured."""
