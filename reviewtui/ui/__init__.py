"""The review: its session, which knows no terminal, and its screens."""
