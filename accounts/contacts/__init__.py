"""Clean a contact sheet: fix what has one right value, and turn the rest into questions."""
