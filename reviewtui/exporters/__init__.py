"""Formats for what scoring computed."""
