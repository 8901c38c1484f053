"""Functions from scene to scene. None touches a file or changes its argument."""
