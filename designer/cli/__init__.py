"""Commands parse, call the library and print."""
