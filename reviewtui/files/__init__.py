"""Safe use of files: written whole, kept inside their folder, and cached."""
