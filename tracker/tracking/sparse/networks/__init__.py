"""The network that finds the target and its look-alikes in a view, and describes each of them."""
