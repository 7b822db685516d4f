"""Prompts and conversations, in which only trusted text can give control tokens."""
