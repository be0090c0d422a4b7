"""Results as terminal text, Markdown, JSON, HTML and CI annotations."""
