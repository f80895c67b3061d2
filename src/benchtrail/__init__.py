"""Evaluate vision-language models so that every number traces back to its inputs."""

__version__ = "0.2.0"
