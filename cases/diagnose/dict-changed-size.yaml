id: dict-changed-size
category: diagnose
prompt: |
  Nothing here writes to `deps`, and there are no threads. Why does it change size? `deps` is a `defaultdict(list)` that maps a package to what it needs. Show the fixed function.

  ```python
  def leaves(deps):
      found = set()
      for name in deps:
          for child in deps[name]:
              if not deps[child]:
                  found.add(child)
      return found
  ```

  ```text
  Traceback (most recent call last):
    ...
    File "graph.py", line 3, in leaves
      for name in deps:
  RuntimeError: dictionary changed size during iteration
  ```
reference: |
  On a `defaultdict`, reading `deps[child]` inserts a missing key. `.get` does not. Looping over a copy hides the error but still alters the caller's graph.

  ```python
  def leaves(deps):
      found = set()
      for name in deps:
          for child in deps[name]:
              if not deps.get(child):
                  found.add(child)
      return found
  ```
checks:
  mechanical:
    - name: finds the leaves
      run: python3 test_leaves.py
  files:
    test_leaves.py: |
      from collections import defaultdict
      from answer import leaves

      deps = defaultdict(list)
      deps["app"] = ["web", "log"]
      deps["web"] = ["tls"]
      deps["log"] = []
      got = leaves(deps)
      assert got == {"log", "tls"}, got
  by_eye:
    - "says that reading deps[child] inserts a key"
    - "the fix leaves the caller's dict unchanged"
