"""Replay your own cases, and score two models' answers blind in the terminal."""
