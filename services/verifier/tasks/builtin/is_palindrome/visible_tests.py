assert is_palindrome("Never odd or even")
assert is_palindrome("12321")
assert not is_palindrome("palindrome")
