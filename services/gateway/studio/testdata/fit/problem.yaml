name: fit
summary: Approximate a curve closely with few straight segments
prompt: |
  Write the x of each knot of a broken line that follows sqrt(x) from 0 to 1, as a JSON list.
artifact:
  path: knots.json
  schema: {type: array, items: {type: number, minimum: 0, maximum: 1}}
gates:
  - {observation: error, max: 0.2}
objectives:
  - {observation: error, direction: minimize}
  - {observation: knots, direction: minimize}
compare: pareto
