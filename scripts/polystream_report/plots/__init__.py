"""Chooses pictures from what varies in the results, and draws them."""
