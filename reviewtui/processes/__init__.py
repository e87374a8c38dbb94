"""Child processes and their temporary folders, none of which outlives reviewtui."""
