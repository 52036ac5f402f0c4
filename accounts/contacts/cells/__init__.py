"""One reader for each column. It takes a cell as typed, and gives a `Reading`."""
