"""The CosyVoice engine, and the worker that serves the model from its own environment."""
