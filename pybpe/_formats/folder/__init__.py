"""A model's folder, as transformers saves it: a vocabulary, and settings in files beside it."""
