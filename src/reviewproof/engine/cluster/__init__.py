"""`--cluster`: reviews, fixes and tests as Dask tasks. The driver keeps the store and budget."""
