"""Tokens and merges, written for people to read."""
