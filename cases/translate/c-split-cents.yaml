id: c-split-cents
category: translate
prompt: |
  Port this C99 to Python as `split(cents, n)`, returning a list. Results must match exactly for any 64-bit amount. Refunds are negative, and `n` is always positive.

  ```c
  void split(int64_t cents, int n, int64_t *out) {
      int64_t share = cents / n;
      int64_t rest = cents % n;
      for (int i = 0; i < n; i++)
          out[i] = share;
      out[0] += rest;
  }
  ```
reference: |
  C truncates toward zero and Python's `//` floors. Divide the magnitude, then restore the sign; `int(cents / n)` loses precision above 2**53.

  ```python
  def split(cents, n):
      share = abs(cents) // n
      if cents < 0:
          share = -share
      out = [share] * n
      out[0] += cents - share * n
      return out
  ```
checks:
  mechanical:
    - name: same shares as C
      run: python3 test_split.py
  files:
    test_split.py: |
      from answer import split

      big = 2**60 + 1
      for cents, n, want in [
          (100, 3, [34, 33, 33]),
          (-100, 3, [-34, -33, -33]),
          (-1, 2, [-1, 0]),
          (0, 2, [0, 0]),
          (-2 * big, 2, [-big, -big]),
      ]:
          got = split(cents, n)
          assert got == want, f"{cents}/{n}: {got} != {want}"
  by_eye:
    - "explains that C truncates where Python floors"
    - "stays in integers, with no float division"
