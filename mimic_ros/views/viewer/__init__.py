"""A scene in Rerun."""
