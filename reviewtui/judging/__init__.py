"""A model as judge: what it is asked, and what is made of its reply."""
