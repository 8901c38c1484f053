"""Pictures of a scene, and its layout for RViz."""
