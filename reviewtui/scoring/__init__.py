"""Outcomes, statistics and scorecards: pure functions over records."""
