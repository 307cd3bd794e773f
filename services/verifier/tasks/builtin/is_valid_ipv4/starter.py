def is_valid_ipv4(address: str) -> bool:
    """Say whether the string is an IPv4 address."""
