"""config/config.yaml: its schema, its provider presets, and strict loading."""
