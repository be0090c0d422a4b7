"""Validated gates, and the one `evaluate` that Python, gate files and the command line share."""
