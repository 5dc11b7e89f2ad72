"""Training the tracer of tracker/tracking/sparse/networks."""
