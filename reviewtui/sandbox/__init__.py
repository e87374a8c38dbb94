"""Processes, bubblewrap and git trees: where outside code runs."""
