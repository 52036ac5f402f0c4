"""Whatever listens, polls, sends or prints."""
