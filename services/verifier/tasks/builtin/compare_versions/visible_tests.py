assert compare_versions("1.2.3", "1.2.4") == -1
assert compare_versions("2.0", "1.9") == 1
assert compare_versions("3.1", "3.1") == 0
