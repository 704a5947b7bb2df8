"""The stages that a draft passes through, one file a stage."""
