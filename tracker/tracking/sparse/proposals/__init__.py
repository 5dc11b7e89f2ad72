"""Where to look, and what is found there: the correlation filter, the network and the search."""
