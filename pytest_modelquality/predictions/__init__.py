"""Validated columns, class identity and derived views."""
