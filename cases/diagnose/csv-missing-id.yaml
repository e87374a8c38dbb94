id: csv-missing-id
category: diagnose
prompt: |
  This import began failing on Monday, when we moved to Python 3.11 and finance started saving the file from Excel as "CSV UTF-8". `head -1` shows `id,amount`, so the column is there. What is the cause? Show the fixed function; it must still read the old files.

  ```python
  import csv

  def load(path):
      with open(path, encoding="utf-8", newline="") as f:
          rows = csv.DictReader(f)
          return {r["id"]: r["amount"] for r in rows}
  ```

  ```text
  Traceback (most recent call last):
    ...
    File "ledger.py", line 6, in <dictcomp>
      return {r["id"]: r["amount"] for r in rows}
              ~^^^^^^
  KeyError: 'id'
  ```
reference: |
  Excel's "CSV UTF-8" starts with a byte order mark, so the first key is `'\ufeffid'`. `utf-8-sig` drops the mark if there is one. The upgrade is a coincidence.

  ```python
  import csv

  def load(path):
      with open(path, encoding="utf-8-sig", newline="") as f:
          rows = csv.DictReader(f)
          return {r["id"]: r["amount"] for r in rows}
  ```
checks:
  mechanical:
    - name: reads old and new files
      run: python3 test_load.py
  files:
    test_load.py: |
      from pathlib import Path
      from answer import load

      body = b"id,amount\r\nA7,19.50\r\n"
      for start in (b"", b"\xef\xbb\xbf"):
          Path("ledger.csv").write_bytes(start + body)
          got = load("ledger.csv")
          assert got == {"A7": "19.50"}, got
  by_eye:
    - "names the byte order mark that Excel writes"
    - "does not blame the Python upgrade"
