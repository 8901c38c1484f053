"""What the commands, the nodes and the Python functions do."""
