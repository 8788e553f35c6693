"""Reading and writing takes, and the profiles that hold them."""
