"""What runs on the host, before any cell exists."""
