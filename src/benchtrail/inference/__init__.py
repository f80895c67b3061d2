"""Asking endpoints, and never asking twice. Nothing here knows a benchmark."""
