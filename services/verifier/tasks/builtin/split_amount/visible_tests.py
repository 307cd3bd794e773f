assert split_amount(100, [1, 1]) == [50, 50]
assert split_amount(100, [1, 1, 1]) == [34, 33, 33]
assert split_amount(90, [2, 1]) == [60, 30]
