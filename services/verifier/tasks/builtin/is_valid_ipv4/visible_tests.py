assert is_valid_ipv4("192.0.2.1")
assert not is_valid_ipv4("256.0.2.1")
assert not is_valid_ipv4("192.0.2")
