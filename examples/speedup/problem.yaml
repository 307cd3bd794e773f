name: speedup
summary: Make a function faster while it stays right
prompt: |
  baseline.py counts the inversions of a list of integers: the pairs of places i < j with
  values[i] > values[j]. Write a count_inversions that gives the same answers in less CPU time.
  It is timed on lists of 2,000 integers. They may be negative, very large or repeated.

artifact:
  path: solution.py
  function: count_inversions

verifier:
  measured:
    cpu_seconds: {absolute: 0.02, relative: 0.6}

gates:
  - {observation: wrong_answers, max: 0}
objectives:
  - {observation: cpu_seconds, direction: minimize, tolerance: 0.002}
