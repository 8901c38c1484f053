"""Autoware's messages."""
