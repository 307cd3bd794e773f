def stands_apart():
    left, right = {"n": {"xs": [1]}, "kept": [2]}, {"n": {"ys": [3]}, "added": {"z": 4}}
    both = deep_merge(left, right)
    for inner in both["n"]["xs"], both["n"]["ys"], both["kept"], both["added"]:
        inner.clear()
    return left == {"n": {"xs": [1]}, "kept": [2]} and right == {"n": {"ys": [3]}, "added": {"z": 4}}


assert deep_merge({}, {}) == {}
assert deep_merge({"p": {"q": {"r": 1}}}, {"p": {"q": {"s": 2}}}) == {"p": {"q": {"r": 1, "s": 2}}}
assert deep_merge({"tags": ["old"]}, {"tags": ["new"]}) == {"tags": ["new"]}
assert deep_merge({"limit": {"max": 5}}, {"limit": None}) == {"limit": None}
assert deep_merge({"limit": 5}, {"limit": {"max": 6}}) == {"limit": {"max": 6}}
assert deep_merge({"env": {"debug": True}}, {"env": {}}) == {"env": {"debug": True}}
assert list(deep_merge({"z": 1, "y": 2}, {"x": 3, "z": 4})) == ["z", "y", "x"]
assert stands_apart()
