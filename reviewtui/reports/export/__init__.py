"""Writes reports and records as files."""
