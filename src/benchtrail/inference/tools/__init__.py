"""Tools that a model may call: zoom, Python, a user's function, or a benchmark's own."""
