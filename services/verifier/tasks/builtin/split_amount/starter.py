def split_amount(cents: int, weights: list[int]) -> list[int]:
    """Share cents in proportion to the weights, losing none."""
