"""Speaker encoders, which turn a clip into a vector that says who is speaking."""
