"""Text to rows of styled spans, lazily and with no screen."""
