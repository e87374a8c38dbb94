"""An answer's turns, blocks and edits."""
