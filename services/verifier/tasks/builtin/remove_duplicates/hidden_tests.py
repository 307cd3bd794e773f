def outcome(items):
    return remove_duplicates(items), items


assert outcome([9, 7, 9, 8, 7]) == (2, [9, 7, 8])
assert outcome([5, 5, 5, 5, 6, 6]) == (4, [5, 6])
assert outcome([30, 20, 10]) == (0, [30, 20, 10])
assert outcome([[4], {"k": 4}, [4], {"k": 4}]) == (2, [[4], {"k": 4}])
assert outcome(["Up", "up", "up "]) == (0, ["Up", "up", "up "])
assert outcome([None, "", None, (), []]) == (1, [None, "", (), []])
assert repr(outcome([2.0, 2, "2"])) == "(1, [2.0, '2'])"
