"""Is this the page, did it really change, and what changed. Pure."""
