"""Finds prompts in the user's text files. The only importer of scikit-learn and NumPy."""
