"""Runs a user's agent or adapter on a sample, with its calls going through the run."""
