"""Reference data that holds no identity, and the file handling that every layer shares."""
