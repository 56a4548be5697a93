"""Importing and exporting public benchmarks, and reviews made elsewhere."""
