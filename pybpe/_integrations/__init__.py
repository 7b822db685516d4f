"""Puts pybpe under other libraries: transformers, and the servers that use it."""
