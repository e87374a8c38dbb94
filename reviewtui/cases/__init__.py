"""Case files and settings."""
