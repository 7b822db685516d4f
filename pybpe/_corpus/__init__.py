"""Documents in: the one reader of corpora."""
