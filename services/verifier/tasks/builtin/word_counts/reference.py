import re
from collections import Counter


def word_counts(text: str) -> list[tuple[str, int]]:
    counts = Counter(word.lower() for word in re.findall(r"[^\W_]+(?:'[^\W_]+)*", text))
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
