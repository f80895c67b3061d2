"""What each job read and wrote, and whether that still holds."""
