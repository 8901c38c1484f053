"""Ego poses for a drive that has none. They are made only on request."""
