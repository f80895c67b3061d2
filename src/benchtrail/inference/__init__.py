"""Requests, their keys, their replies and the journal. Nothing here sends or knows a benchmark."""
