"""Other libraries' files. A reader makes a Spec, and a writer reads one.

A format's module is imported only when a file needs it, because start-up is timed in milliseconds.
"""
