"""Commands: one thin module for each, imported when it runs."""
