"""The append-only store. The only importer of tinydb."""
