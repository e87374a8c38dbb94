id: sql-null-average
category: translate
prompt: |
  Port this PostgreSQL query to plain Python as `averages(rows)`, returning `{team: average}`. Each row is a dict, and any column can be NULL (`None`). `hours` is a float. Keep the results the same.

  ```sql
  SELECT team,
         AVG(hours) AS average
  FROM tickets
  WHERE status <> 'spam'
  GROUP BY team
  HAVING COUNT(*) >= 2;
  ```
reference: |
  A NULL status fails `<>`. `COUNT(*)` counts rows with NULL hours, `AVG` skips them, and with nothing to average it is NULL. NULL teams form one group.

  ```python
  def averages(rows):
      groups = {}
      for r in rows:
          if r["status"] not in (None, "spam"):
              team = groups.setdefault(r["team"], [])
              team.append(r["hours"])
      out = {}
      for team, hours in groups.items():
          if len(hours) >= 2:
              xs = [h for h in hours if h is not None]
              out[team] = sum(xs) / len(xs) if xs else None
      return out
  ```
checks:
  mechanical:
    - name: treats NULL as SQL does
      run: python3 test_avg.py
  files:
    test_avg.py: |
      from answer import averages

      rows = [
          ("api", "open", 0.0), ("api", "done", 4.0),
          ("api", None, 90.0), ("api", "spam", 50.0),
          ("web", "open", 3.0), ("web", "open", None),
          ("ops", "open", None), ("ops", "done", None),
          (None, "open", 1.0), (None, "done", 2.0),
          ("data", "open", 8.0),
      ]
      names = ("team", "status", "hours")
      got = averages([dict(zip(names, r)) for r in rows])
      want = {"api": 2.0, "web": 3.0, "ops": None, None: 1.5}
      assert got == want, got
  by_eye:
    - "points out that a NULL status fails the <> test"
    - "says COUNT(*) counts the rows that AVG skips"
