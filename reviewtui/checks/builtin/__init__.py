"""The built-in checks. Only `children` runs in the program itself; the rest runs in its child processes."""
