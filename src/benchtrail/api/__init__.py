"""`benchtrail.load` and `benchtrail.evaluate`, for scripts and notebooks."""
