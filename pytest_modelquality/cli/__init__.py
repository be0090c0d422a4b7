"""The `modelquality` command."""
