"""Getting a release from its source, reading its tables, and verifying it."""
