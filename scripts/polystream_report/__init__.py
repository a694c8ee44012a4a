"""Plots, a page and verdicts from polystream's result files."""
