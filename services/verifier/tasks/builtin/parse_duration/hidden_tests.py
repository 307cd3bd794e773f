def refuses(*arguments):
    try:
        parse_duration(*arguments)
    except ValueError:
        return True
    return False


assert parse_duration("3d4h5m6s") == 273906
assert parse_duration(" 2H 15M\n") == 8100
assert parse_duration("0s") == 0
assert parse_duration("090m") == 5400
assert refuses("")
assert refuses("   ")
assert refuses("120")
assert refuses("7h20")
assert refuses("-5m")
assert refuses("1.5h")
assert refuses("10 m")
assert refuses("20m1h")
assert refuses("4s4s")
assert refuses("\u0663s")
