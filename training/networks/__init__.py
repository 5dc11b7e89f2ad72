"""Training the network of tracker/tracking/sparse/networks."""
