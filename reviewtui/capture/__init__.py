"""Drafts of cases from the user's own history."""
