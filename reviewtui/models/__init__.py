"""Asking models, agents and judges."""
