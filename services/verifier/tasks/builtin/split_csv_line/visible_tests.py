assert split_csv_line("a,b,c") == ["a", "b", "c"]
assert split_csv_line('"x,y",z') == ["x,y", "z"]
assert split_csv_line("1,,3") == ["1", "", "3"]
