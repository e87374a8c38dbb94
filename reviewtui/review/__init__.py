"""The whole review, with no screen: queue, blinding, marks and undo."""
