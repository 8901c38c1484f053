"""A scene's images, clouds and poses as arrays, in any frame."""
