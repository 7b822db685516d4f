"""pybpe and its peers, side by side: `python -m asv_bench.compare --help`."""
