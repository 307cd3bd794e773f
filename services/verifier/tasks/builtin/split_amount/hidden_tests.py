def leaves_alone(cents, weights):
    before = list(weights)
    split_amount(cents, weights)
    return weights == before


def refuses(*arguments):
    try:
        split_amount(*arguments)
    except ValueError:
        return True
    return False


assert split_amount(10, [1, 2, 4]) == [1, 3, 6]
assert split_amount(5, [0, 3, 3]) == [0, 3, 2]
assert split_amount(0, [6, 7]) == [0, 0]
assert split_amount(2, [5, 5, 5, 5]) == [1, 1, 0, 0]
assert split_amount(10**20 + 1, [9, 9]) == [5 * 10**19 + 1, 5 * 10**19]
assert leaves_alone(77, [8, 3, 5])
assert refuses(-40, [1, 4])
assert refuses(40, [])
assert refuses(40, [0, 0])
assert refuses(40, [6, -2])
