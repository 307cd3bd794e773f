def refuses(*arguments):
    try:
        roman_to_int(*arguments)
    except ValueError:
        return True
    return False


assert roman_to_int("MMMCMXCIX") == 3999
assert roman_to_int("CDXLIV") == 444
assert roman_to_int("lviii") == 58
assert roman_to_int("\tDCCC \n") == 800
assert refuses("")
assert refuses("IIII")
assert refuses("VV")
assert refuses("IC")
assert refuses("XCX")
assert refuses("MMMM")
assert refuses("X I")
assert refuses("\u2167")
