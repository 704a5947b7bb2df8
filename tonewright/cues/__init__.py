"""Rate, volume, sound events and scenes, rendered into speech and measured."""
