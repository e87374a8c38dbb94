id: reorder-bolts
category: agent
prompt: |
  We build 40 frames next week, and each takes 6 M8 bolts. Check the stock, and order what is missing. Bolts come in boxes of 50. Say how many boxes you ordered.
reference: |
  40 frames take 240 bolts and 85 are in stock, so 155 are missing: 4 boxes.
reference_steps: 2
max_steps: 8
tools:
  - name: stock
    description: How many of a part are in stock.
    parameters:
      type: object
      properties:
        part: {type: string, enum: [bolt-m6, bolt-m8]}
      required: [part]
    run: |
      python3 -c 'import json, sys
      part = json.load(sys.stdin)["part"]
      print(json.dumps({"part": part, "in_stock": json.load(open("stock.json"))[part]}))'
  - name: order
    description: Order whole boxes of a part.
    parameters:
      type: object
      properties:
        part: {type: string, enum: [bolt-m6, bolt-m8]}
        boxes: {type: integer, minimum: 1}
      required: [part, boxes]
    run: cat >> orders.jsonl && echo "order $(wc -l < orders.jsonl) placed"
files:
  stock.json: |
    {"bolt-m6": 310, "bolt-m8": 85}
checks:
  mechanical:
    - {matches: '(?i)\b(4|four)\W+boxes', name: four boxes}
  by_eye:
    - "places exactly one order"
    - "reports only what a tool returned"
