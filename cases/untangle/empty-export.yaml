id: empty-export
category: untangle
prompt: |
  The log says "exporting 412 orders", yet the file holds only its header. What is wrong? `orders` is a database cursor. Show the fixed function.

  ```python
  import csv
  import logging

  def export(orders, out):
      paid = (o for o in orders if o["paid"])
      count = sum(1 for _ in paid)
      logging.info("exporting %d orders", count)
      writer = csv.writer(out)
      writer.writerow(["id", "total"])
      for o in paid:
          writer.writerow([o["id"], o["total"]])
      return count
  ```
reference: |
  `paid` is a generator and `sum` exhausts it. The cursor is single-pass too, so count while writing.

  ```python
  import csv
  import logging

  def export(orders, out):
      writer = csv.writer(out)
      writer.writerow(["id", "total"])
      count = 0
      for o in orders:
          if o["paid"]:
              writer.writerow([o["id"], o["total"]])
              count += 1
      logging.info("exported %d orders", count)
      return count
  ```
checks:
  mechanical:
    - name: writes the paid rows
      run: python3 test_export.py
  files:
    test_export.py: |
      import io
      from answer import export

      orders = iter([
          {"id": 1, "total": 30, "paid": True},
          {"id": 2, "total": 45, "paid": False},
          {"id": 3, "total": 12, "paid": True},
      ])
      out = io.StringIO()
      count = export(orders, out)
      rows = out.getvalue().splitlines()
      assert rows == ["id,total", "1,30", "3,12"], rows
      assert count == 2, f"returned {count}, wanted 2"
  by_eye:
    - "says that counting exhausts the generator"
    - "reads the cursor only once"
