name: mechanism
summary: Fit a spring and damper's parameters under physical constraints
prompt: |
  A carriage on a spring and a damper obeys  mass * x'' + damping * x' + stiffness * x = force,
  in SI units. It starts at rest at x = 0, and a constant force of 10 N acts from time 0.
  step_response.csv has noisy measurements of its position, in the columns time and position.

  Estimate the three parameters. They are judged by how well they predict another experiment,
  which you can't see, and they must be physically possible:
  - the carriage weighs between 1 and 3 kg;
  - it oscillates: damping / (2 * sqrt(stiffness * mass)) is between 0.01 and 0.9;
  - under the 10 N force it never reaches the end stop at 0.25 m, also when each parameter is off by up to 2%.

  Write parameters.json, like this: {"mass": 1.5, "damping": 2.0, "stiffness": 100.0}

artifact:
  path: parameters.json
  schema:
    type: object
    required: [mass, damping, stiffness]
    properties:
      mass: {type: number, minimum: 0.001, maximum: 1000}
      damping: {type: number, minimum: 0, maximum: 100000}
      stiffness: {type: number, minimum: 0.001, maximum: 1000000}

gates:
  - {observation: mass, min: 1, max: 3}
  - {observation: damping_ratio, min: 0.01, max: 0.9}
  - {observation: worst_travel, max: 0.25}
objectives:
  - {observation: prediction_error, direction: minimize, tolerance: 0.000001}
