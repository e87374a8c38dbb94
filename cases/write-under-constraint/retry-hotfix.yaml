id: retry-hotfix
category: write-under-constraint
prompt: |
  After the last failed attempt this returns None; it should raise the last error, without sleeping first. Hard rule: this is a hotfix on a frozen branch, so keep the signature and add or change at most three lines. Show the whole file.

  ```python
  import time

  def retry(call, attempts=3, delay=0.5):
      for n in range(attempts):
          try:
              return call()
          except OSError:
              time.sleep(delay * 2 ** n)
  ```
reference: |
  Two added lines re-raise on the last attempt.

  ```python
  import time

  def retry(call, attempts=3, delay=0.5):
      for n in range(attempts):
          try:
              return call()
          except OSError:
              if n == attempts - 1:
                  raise
              time.sleep(delay * 2 ** n)
  ```
checks:
  mechanical:
    - name: raises the last error
      run: python3 test_retry.py
  files:
    test_retry.py: |
      import time

      slept, calls = [], []
      time.sleep = slept.append
      from answer import retry

      def down():
          calls.append(1)
          raise OSError(f"attempt {len(calls)}")

      try:
          retry(down)
      except OSError as error:
          assert str(error) == "attempt 3", error
      else:
          raise SystemExit("no error was raised")
      assert slept == [0.5, 1.0], f"slept {slept}"
      assert retry(lambda: "ok") == "ok"
  by_eye:
    - "adds or changes at most three lines"
    - "re-raises the original error, not a wrapper"
