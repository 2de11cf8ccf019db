"""Fetching and analysing batches, in this process, a child or a Dask cluster."""
