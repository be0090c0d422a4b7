"""Gates written in YAML."""
