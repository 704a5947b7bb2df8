"""Models that predict how people would rate a clip's sound quality."""
