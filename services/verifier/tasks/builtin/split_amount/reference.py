def split_amount(cents: int, weights: list[int]) -> list[int]:
    total = sum(weights)
    if cents < 0 or total <= 0 or min(weights) < 0:
        raise ValueError("cents and weights must not be negative, and one weight must be positive")
    shares = [cents * weight // total for weight in weights]
    by_loss = sorted(range(len(weights)), key=lambda i: -(cents * weights[i] % total))
    for i in by_loss[: cents - sum(shares)]:
        shares[i] += 1
    return shares
