"""Checks every hash and repeats every step but the asking. It changes and sends nothing."""
