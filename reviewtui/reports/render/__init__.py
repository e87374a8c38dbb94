"""Turns text into rows of styled spans, lazily and with no screen."""
