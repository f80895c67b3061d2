"""What every layer shares: files, records, hashes, Git, errors, and the workspace with its run."""
