"""Mail in and out over SMTP."""
