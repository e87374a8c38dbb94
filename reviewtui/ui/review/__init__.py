"""A review with no screen: the queue, the reviewer's place, marks and undo."""
