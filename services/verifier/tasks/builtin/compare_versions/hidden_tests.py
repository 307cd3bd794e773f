def refuses(*arguments):
    try:
        compare_versions(*arguments)
    except ValueError:
        return True
    return False


assert compare_versions("4.10", "4.9") == 1
assert compare_versions("5.2", "5.2.0.0") == 0
assert compare_versions("5.2", "5.2.0.1") == -1
assert compare_versions("v6.01", " 6.1\n") == 0
assert compare_versions("0", "0.0") == 0
assert refuses("", "7")
assert refuses("8..1", "8.1")
assert refuses("9.0", "1.0-beta")
assert refuses("1.-2", "1.2")
assert refuses("1_0", "10")
assert refuses("1.\u0662", "1.2")
