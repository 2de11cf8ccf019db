"""Named queries on the history, by subject. Each takes a connection from `reader.reading`."""
