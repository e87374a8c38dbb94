"""Case files in, validated."""
