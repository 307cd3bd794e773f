def refuses(*arguments):
    try:
        split_csv_line(*arguments)
    except ValueError:
        return True
    return False


assert split_csv_line("") == [""]
assert split_csv_line(",tail,") == ["", "tail", ""]
assert split_csv_line('"say ""hi""",ok') == ['say "hi"', "ok"]
assert split_csv_line('"",""""') == ["", '"']
assert split_csv_line(" left , right ") == [" left ", " right "]
assert split_csv_line('5" nail, "loose"') == ['5" nail', ' "loose"']
assert split_csv_line('"\u00fc,\u00f1",\U0001f600') == ["\u00fc,\u00f1", "\U0001f600"]
assert refuses('ok,"never closed')
assert refuses('"closed"early,next')
