"""What is on disk, and what counts now."""
