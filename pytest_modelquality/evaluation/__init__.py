"""From a source and a gate to an outcome: the one path of Python, gate files and commands."""
