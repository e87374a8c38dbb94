"""Results in words, on a terminal and in files."""
