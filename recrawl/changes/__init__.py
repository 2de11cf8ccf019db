"""What has changed, as the commands and the Python API read it: events and search."""
