assert roman_to_int("III") == 3
assert roman_to_int("XIV") == 14
assert roman_to_int("MCMXCIV") == 1994
