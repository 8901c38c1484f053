"""`make bench`: the product beside `cat` and plain scripts, in one run."""
