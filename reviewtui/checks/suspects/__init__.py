"""Finds the names in an answer that do not exist. They are hints, never verdicts."""
