"""How far judges and reviewers can be trusted: pure functions over labels."""
