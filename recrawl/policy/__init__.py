"""Rate estimation and revisit policies. Pure: time is an argument."""
