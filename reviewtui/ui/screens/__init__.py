"""What fills the terminal: each takes keys, and draws itself as rows."""
