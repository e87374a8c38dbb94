"""The parts that screens are drawn from."""
