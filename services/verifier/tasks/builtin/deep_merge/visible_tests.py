assert deep_merge({"a": 1}, {"b": 2}) == {"a": 1, "b": 2}
assert deep_merge({"a": 1}, {"a": 2}) == {"a": 2}
assert deep_merge({"db": {"host": "x"}}, {"db": {"port": 1}}) == {"db": {"host": "x", "port": 1}}
