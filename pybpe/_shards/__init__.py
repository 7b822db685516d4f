"""Token shards out: writing them, resuming, and reading them back."""
