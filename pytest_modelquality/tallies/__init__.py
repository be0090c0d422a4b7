"""Rows reduced to what metrics need: confusion counts, and rows per distinct score."""
