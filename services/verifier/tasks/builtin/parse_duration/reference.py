import re

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION = re.compile("".join(rf"(?:([0-9]+)[{unit}{unit.upper()}]\s*)?" for unit in _UNITS))


def parse_duration(text: str) -> int:
    match = _DURATION.fullmatch(text.strip())
    if not match or not any(match.groups()):
        raise ValueError(f"not a duration: {text!r}")
    return sum(int(n) * size for n, size in zip(match.groups("0"), _UNITS.values(), strict=True))
