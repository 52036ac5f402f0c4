"""Read mail as clients really send it, and write it for the helpdesk."""
