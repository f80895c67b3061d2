"""Fills the journal. A `Pool` stands for an endpoint, and has a `Sender` for each of its models."""
