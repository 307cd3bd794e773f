assert chunk([1, 2, 3, 4], 2) == [[1, 2], [3, 4]]
assert chunk([1, 2, 3], 2) == [[1, 2], [3]]
assert chunk([], 3) == []
