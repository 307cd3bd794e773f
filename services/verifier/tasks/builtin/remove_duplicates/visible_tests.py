assert remove_duplicates([1, 2, 1, 3]) == 1
assert remove_duplicates(["a", "a", "a"]) == 2
assert remove_duplicates([]) == 0
