"""One file for each encoding of images."""
