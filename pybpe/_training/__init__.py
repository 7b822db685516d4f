"""Learning vocabularies: counting words, and what each model starts from."""
