"""Documents in, shards out."""
