"""What ./dev runs, and the servers and readers that tests and benchmarks share."""
