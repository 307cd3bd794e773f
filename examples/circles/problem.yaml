name: circles
summary: Pack 26 circles in a unit square, with the largest sum of radii
prompt: |
  Place 26 circles in the square from (0, 0) to (1, 1), so that the sum of their radii is as large
  as possible. The radii may differ. Circles may touch, but none may overlap another or cross an edge.
  This is checked in exact arithmetic with no tolerance, so shrink every radius by 1e-9 at the end.

  Write circles.json with one [x, y, radius] for each circle, like this:
  {"circles": [[0.1, 0.1, 0.099], [0.3, 0.1, 0.099]]}

artifact:
  path: circles.json
  schema:
    type: object
    required: [circles]
    properties:
      circles:
        type: array
        minItems: 26
        maxItems: 26
        items:
          type: array
          minItems: 3
          maxItems: 3
          items: {type: number, minimum: 0, maximum: 1}

limits:
  cpu_seconds: 20

gates:
  - {observation: overlapping_pairs, max: 0}
  - {observation: circles_outside, max: 0}
objectives:
  - {observation: sum_of_radii, direction: maximize, tolerance: 0.000001}
