"""Safe use of files: written whole, kept inside their folder, cached, and read through git."""
