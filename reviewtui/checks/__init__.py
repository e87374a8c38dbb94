"""What a machine can say about an answer."""
