"""One module for each outside format. Each fills a batch and writes nothing."""
