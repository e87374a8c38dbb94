"""What a machine can say of an answer."""
