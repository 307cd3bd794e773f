name: starter

# All that the model is told, beside the contract, the goals and the start of each public file.
prompt: |
  points.json holds a list of [x, y] points that lie near a line.
  Find the line, and write line.json like this: {"slope": 1.0, "intercept": 0.0}

# What a candidate must leave behind: json, csv, text or code, told by the path's ending.
# Whatever passes the schema reaches verifier.py, so make it rule out what would crash there.
artifact:
  path: line.json
  schema:
    type: object
    required: [slope, intercept]
    properties:
      slope: {type: number, minimum: -1000000, maximum: 1000000}
      intercept: {type: number, minimum: -1000000, maximum: 1000000}

limits:
  cpu_seconds: 10

# Gates and objectives name observations that verifier.py returns.
gates:
  - rises
objectives:
  - {observation: error, direction: minimize, tolerance: 0.000001}
