id: js-rollout-bucket
category: translate
prompt: |
  Port this to Python as `bucket(key)`. The browser and the server must put every user in the same rollout bucket, and keys are display names that can hold any Unicode.

  ```javascript
  function bucket(key) {
    let h = 0;
    for (let i = 0; i < key.length; i++) {
      h = (h * 31 + key.charCodeAt(i)) | 0;
    }
    return Math.abs(h) % 100;
  }
  ```
reference: |
  `charCodeAt` reads UTF-16 code units, and `| 0` wraps to a signed 32-bit integer.

  ```python
  def bucket(key):
      raw = key.encode("utf-16-le", "surrogatepass")
      h = 0
      for low, high in zip(raw[::2], raw[1::2]):
          h = (h * 31 + (high << 8 | low)) % 2**32
      if h >= 2**31:
          h -= 2**32
      return abs(h) % 100
  ```
checks:
  mechanical:
    - name: same buckets as JS
      run: python3 test_bucket.py
  files:
    test_bucket.py: |
      from answer import bucket

      for key, want in [
          ("", 0),
          ("ops", 58),
          ("night-shift-42", 66),
          ("release-captain", 66),
          ("caf\u00e9", 21),
          ("ship it \U0001f680", 40),
      ]:
          got = bucket(key)
          assert got == want, f"{key!a}: {got}, JS gives {want}"
  by_eye:
    - "wraps to a signed 32-bit integer, as | 0 does"
    - "hashes UTF-16 code units, not code points"
