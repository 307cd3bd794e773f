name: regression
summary: Predict labels that are held back
prompt: |
  train.csv has 300 rows with the features x1, x2, x3, x4 and a noisy target y.
  test.csv has 100 more rows without y. The relation is not linear, and not every feature matters.

  Predict y for every row of test.csv, and write predictions.csv with the columns id and y.

artifact:
  path: predictions.csv
  columns: {id: integer, y: number}
  schema:
    items:
      properties:
        y: {minimum: -1000000, maximum: 1000000}

gates:
  - complete
objectives:
  - {observation: rmse, direction: minimize, tolerance: 0.0001}
