"""Reading a spec: the YAML loader, the registry of kinds and the presets."""
