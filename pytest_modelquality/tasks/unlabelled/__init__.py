"""A model's answers, with no truth beside them."""
