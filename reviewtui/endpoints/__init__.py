"""OpenAI-compatible endpoints. The only importer of httpx."""
