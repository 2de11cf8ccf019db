"""Each host's queue in a run, and lending hosts to workers."""
