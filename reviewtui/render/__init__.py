"""Text to styled rows of a given width, lazily and with no screen."""
