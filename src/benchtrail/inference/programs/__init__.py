"""Code that runs in a process of its own: a user's agent, adapter or tool, and a model's Python."""
