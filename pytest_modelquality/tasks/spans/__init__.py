"""Models that mark spans of a sentence, such as named entities."""
