"""Tables that stay in their engine, which counts. The counts come back as a few weighted rows."""
