"""Which links are worth following, and in what order. Pure."""
