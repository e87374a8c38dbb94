"""Outcomes, statistics, decisions and the audit, as pure functions over records."""
