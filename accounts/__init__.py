"""Whatever identifies a person: accounts, their secrets, and the proof of who wrote."""
