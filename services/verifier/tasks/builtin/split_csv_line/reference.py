import re

_FIELD = re.compile(r'(?:"((?:[^"]|"")*)"|(?!")([^,]*))(,|\Z)')


def split_csv_line(line: str) -> list[str]:
    fields, at = [], 0
    while match := _FIELD.match(line, at):
        quoted, plain, comma = match.groups()
        fields.append(plain if quoted is None else quoted.replace('""', '"'))
        if not comma:
            return fields
        at = match.end()
    raise ValueError(f"the quoted field at column {at + 1} is malformed")
