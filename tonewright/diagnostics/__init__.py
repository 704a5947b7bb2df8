"""The commands that try a setup without building: `doctor`, `check` and `calibrate`."""
