"""Practice: what a performance holds, how it compares with others, and who played it."""
