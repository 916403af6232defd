"""Work that is shared among processes or a Dask cluster."""
