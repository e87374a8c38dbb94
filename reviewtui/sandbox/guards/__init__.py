"""Code that runs inside a check, to see whether the answer ended the program. Nothing here is imported."""
