"""What the FunASR recogniser and classifiers share."""
