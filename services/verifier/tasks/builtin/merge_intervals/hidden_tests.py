def leaves_alone(intervals):
    before = [list(interval) for interval in intervals]
    merge_intervals(intervals)
    return intervals == before


def refuses(*arguments):
    try:
        merge_intervals(*arguments)
    except ValueError:
        return True
    return False


assert merge_intervals([[11, 14], [14, 15]]) == [[11, 15]]
assert merge_intervals([[0, 100], [20, 30], [40, 50]]) == [[0, 100]]
assert merge_intervals([[21, 22], [23, 24]]) == [[21, 22], [23, 24]]
assert merge_intervals([[-3, -1], [-9, -2], [4, 4]]) == [[-9, -1], [4, 4]]
assert merge_intervals([[17, 17], [17, 17]]) == [[17, 17]]
assert leaves_alone([[36, 39], [31, 37], [30, 32]])
assert refuses([[41, 42], [49, 43]])
