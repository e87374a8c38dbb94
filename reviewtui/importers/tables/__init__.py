"""Tables of answers: CSV, JSON rows, spreadsheets, and the tools whose files are tables."""
