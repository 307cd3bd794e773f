import re


def is_valid_ipv4(address: str) -> bool:
    parts = address.split(".")
    return len(parts) == 4 and all(re.fullmatch(r"0|[1-9][0-9]{0,2}", p) and int(p) <= 255 for p in parts)
