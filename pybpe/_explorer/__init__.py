"""Pictures of tokenization: a page, a terminal's colours and a notebook's drawings."""
