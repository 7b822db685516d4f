"""Edits of an existing vocabulary. Each makes a new spec, and leaves the old tokenizer as it is."""
