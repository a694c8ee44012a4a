"""Which parts of which nodes are faulty: the one verdict that the page and `outliers` give."""
