import re


def _numbers(version: str) -> list[int]:
    match = re.fullmatch(r"v?([0-9]+(?:\.[0-9]+)*)", version.strip())
    if not match:
        raise ValueError(f"not a version: {version!r}")
    numbers = [int(part) for part in match[1].split(".")]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return numbers


def compare_versions(a: str, b: str) -> int:
    left, right = _numbers(a), _numbers(b)
    return (left > right) - (left < right)
