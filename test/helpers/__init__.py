"""What tests share: scenes and bags written by other libraries, and outside judges."""
