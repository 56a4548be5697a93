"""`run --cluster`: workers run cases with a local run's code, and ask the driver for the rest.

On the driver: `driver` hands out cases by `placement`, over one `link` to each worker, and a
`desk` answers that worker's requests from the benchmark, the clones and the budget.
On a worker: `worker` runs the cases in a `remote` context, whose requests go out on a `line`.

The driver fetches requests through the scheduler, so it listens on no port, and the scheduler
holds nothing of a run.
"""
