"""Other tools' files into records. Each importer fills a batch and writes nothing."""
