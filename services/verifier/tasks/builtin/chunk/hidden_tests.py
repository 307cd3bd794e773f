def leaves_alone(items, size):
    before = list(items)
    chunk(items, size)
    return items == before


def refuses(*arguments):
    try:
        chunk(*arguments)
    except ValueError:
        return True
    return False


assert chunk([7, 8, 9], 10) == [[7, 8, 9]]
assert chunk([None, 0, ""], 1) == [[None], [0], [""]]
assert chunk("abcde", 2) == [["a", "b"], ["c", "d"], ["e"]]
assert chunk((40, 50, 60), 2) == [[40, 50], [60]]
assert chunk(range(10, 15), 3) == [[10, 11, 12], [13, 14]]
assert chunk({"k": 1}, 4) == [["k"]]
assert leaves_alone([15, 14, 13, 12, 11], 2)
assert refuses([21, 22], 0)
assert refuses([], -6)
