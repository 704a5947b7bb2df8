"""Decoding, encoding, resampling and levels."""
