"""Autoware's topics, types and point layouts."""
