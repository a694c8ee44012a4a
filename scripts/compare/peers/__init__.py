"""One module per peer: its command line and how to read its output."""
