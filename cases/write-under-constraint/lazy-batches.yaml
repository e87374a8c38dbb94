id: lazy-batches
category: write-under-constraint
prompt: |
  Make `batches` work on an endless queue consumer. Hard rule: never read an item beyond the batch you are about to yield, because reading a message acknowledges it. No imports. A finite input must still yield its short last batch.

  ```python
  def batches(items, size):
      items = list(items)
      out = []
      for i in range(0, len(items), size):
          out.append(items[i:i + size])
      return out
  ```
reference: |
  Yield as soon as the batch is full, before the loop asks for another item.

  ```python
  def batches(items, size):
      batch = []
      for item in items:
          batch.append(item)
          if len(batch) == size:
              yield batch
              batch = []
      if batch:
          yield batch
  ```
checks:
  mechanical:
    - name: never reads ahead
      run: python3 test_batches.py
  files:
    test_batches.py: |
      from answer import batches

      read = []

      def queue():
          for n in range(1000):
              read.append(n)
              yield n

      first = next(iter(batches(queue(), 3)))
      assert first == [0, 1, 2], first
      assert len(read) == 3, f"read {len(read)}, yielded 3"
      got = list(batches(range(5), 2))
      assert got == [[0, 1], [2, 3], [4]], got
      assert list(batches([], 2)) == []
  by_eye:
    - "uses no imports, not even itertools"
    - "what it claims about reading ahead is true"
