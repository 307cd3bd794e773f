name: knapsack
summary: Choose the most valuable items that fit a weight limit
prompt: |
  Solve a 0/1 knapsack problem. items.json holds an object with "capacity" and "items",
  a list of objects with "id", "weight" and "value". Choose items, each at most once, so that
  their total weight is at most the capacity and their total value is as high as possible.

  Write the ids of the chosen items to solution.json, like this: {"selected": [0, 3, 7]}

artifact:
  path: solution.json
  schema:
    type: object
    required: [selected]
    properties:
      selected:
        type: array
        uniqueItems: true
        items: {type: integer, minimum: 0, maximum: 39}

limits:
  cpu_seconds: 5

gates:
  - {observation: excess_weight, max: 0}
objectives:
  - {observation: value, direction: maximize}

# `gap` would tell the model the optimum, so it is left out.
report: [value, weight, excess_weight]
