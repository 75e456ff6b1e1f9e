"""The adapter for Dask collections. It is imported only when one arrives."""
