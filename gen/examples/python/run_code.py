"""Runs a program by SandboxFusion's route, and judges it here: python run_code.py http://127.0.0.1:8000"""

import json
import os
import sys
import urllib.request

body = {"language": "python", "code": "print(2 * int(input()))", "stdin": "21", "run_timeout": 10}
headers = {"Content-Type": "application/json"}
if key := os.environ.get("ASSAY_API_KEY"):
    headers["Authorization"] = f"Bearer {key}"
request = urllib.request.Request(f"{sys.argv[1]}/run_code", json.dumps(body).encode(), headers)
with urllib.request.urlopen(request) as response:
    reply = json.load(response)
print(reply["status"] == "Success" and reply["run_result"]["stdout"].split() == ["42"])
