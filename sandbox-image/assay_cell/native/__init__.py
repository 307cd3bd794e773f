"""What the native backend runs on the host before any cell exists. Docker needs none of it."""
