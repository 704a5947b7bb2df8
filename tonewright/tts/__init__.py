"""Speech engines: a line, a voice and a delivery in, a clip out."""
