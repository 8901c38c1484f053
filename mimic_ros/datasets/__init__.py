"""Scenes that come from somewhere other than a scene.json."""
