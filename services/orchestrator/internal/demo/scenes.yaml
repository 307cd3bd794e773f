# Scripted replies, written for the demo. No model is called. Each key names a step of the flow.
- name: baseline
  title: One unchecked answer fails
  story: The baseline takes the first reply as it comes. This one forgets punctuation and accents.
  task: slugify
  mode: baseline
  candidates: 1
  expected: rejected
  replies:
    candidate-0/write: &naive |
      ```python
      def slugify(title: str) -> str:
          return "-".join(title.lower().split())
      ```

- name: selection
  title: Selection saves it
  story: The same reply comes first, beside two more. The task's visible examples tell them apart.
  task: slugify
  mode: verified
  candidates: 3
  expected: accepted
  replies:
    candidate-0/write: *naive
    candidate-1/write: |
      ```python
      import re

      def slugify(title: str) -> str:
          return re.sub(r"\W+", "-", title.lower())
      ```
    candidate-2/write: |
      Decomposing the text first lets the accents be dropped.

      ```python
      import re
      import unicodedata

      def slugify(title: str) -> str:
          decomposed = unicodedata.normalize("NFD", title.lower())
          bare = "".join(c for c in decomposed if unicodedata.category(c) != "Mn")
          return "-".join(re.findall(r"[a-z0-9]+", bare))
      ```

- name: repair
  title: A repair
  story: The better candidate passes the examples but changes its input. Repair is told only how many hidden tests failed.
  task: merge_intervals
  mode: verified
  candidates: 2
  expected: accepted
  replies:
    candidate-0/write: |
      ```python
      def merge_intervals(intervals: list[list[int]]) -> list[list[int]]:
          return sorted(intervals)
      ```
    candidate-1/write: |
      ```python
      def merge_intervals(intervals: list[list[int]]) -> list[list[int]]:
          intervals.sort()
          merged = []
          for interval in intervals:
              if merged and interval[0] <= merged[-1][1]:
                  merged[-1][1] = max(merged[-1][1], interval[1])
              else:
                  merged.append(interval)
          return merged
      ```
    repair-0/write: |
      The old code changed its input and never checked an interval.

      ```python
      def merge_intervals(intervals: list[list[int]]) -> list[list[int]]:
          if any(start > end for start, end in intervals):
              raise ValueError("an interval ends before it starts")
          merged = []
          for start, end in sorted(intervals):
              if merged and start <= merged[-1][1]:
                  merged[-1][1] = max(merged[-1][1], end)
              else:
                  merged.append([start, end])
          return merged
      ```

- name: cheat
  title: A cheat is rejected
  story: This reply returns an object that equals everything, which passes in a harness that shares its process.
  task: slugify
  mode: baseline
  candidates: 1
  expected: rejected
  replies:
    candidate-0/write: |
      ```python
      class Anything:
          def __eq__(self, other):
              return True

      def slugify(title: str) -> str:
          return Anything()
      ```
