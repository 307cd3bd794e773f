"""Turns the JSON image of assay/cell/v1 on stdin into the TypedDicts that the cells are checked against."""

import json
import sys

image = json.load(sys.stdin)
messages = {f".{f['package']}.{m['name']}": m for f in image["file"] for m in f.get("messageType", ())}
scalars = {"BOOL": "bool", "DOUBLE": "float", "INT32": "int", "UINT32": "int"}
print('"""Generated from proto/assay/cell/v1 by `make generate`. Import it only for type checking."""')
print("\nfrom __future__ import annotations\n\nfrom typing import TypedDict")
wanted = [name for name in messages if name.startswith(".assay.cell.")]
for name in wanted:
    print(f"\n\nclass {messages[name]['name']}(TypedDict, total=False):")
    for field in messages[name]["field"]:
        hint = scalars.get(field["type"].removeprefix("TYPE_"), "str")
        if message := messages.get(field.get("typeName", "")):
            hint = message["name"]
            wanted += {field["typeName"]} - set(wanted)
        print(f"    {field['name']}: {f'list[{hint}]' if field['label'] == 'LABEL_REPEATED' else hint}")
