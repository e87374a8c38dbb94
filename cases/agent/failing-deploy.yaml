id: failing-deploy
category: agent
prompt: |
  Last night's deploy of the billing service failed. Find the setting that caused it, and say what its value should be.
reference: |
  `DB_POOL_SIZE` in `billing.env` is 80. With 3 replicas that is 240 connections, and the database allows 200. It must be 66 or less.
reference_steps: 3
max_steps: 8
tools:
  - name: list_files
    description: List the files that can be read.
    run: ls
  - name: read_file
    description: Read one file.
    parameters:
      type: object
      properties:
        path: {type: string}
      required: [path]
    run: |
      python3 -c 'import json, os, sys
      path = json.load(sys.stdin)["path"]
      os.path.isfile(path) or sys.exit(f"no such file: {path}")
      print(open(path).read(), end="")'
files:
  deploy.log: |
    02:10:04 pulling billing:4.18.0
    02:10:31 replica 1 of 3 is ready
    02:10:52 replica 2 of 3 is ready
    02:11:09 replica 3 of 3 is starting
    02:11:10 FATAL: too many clients (max_connections = 200)
    02:11:40 replica 3 of 3 failed its health check
    02:11:41 rolling back to billing:4.17.2
  billing.env: |
    REPLICAS=3
    DB_POOL_SIZE=80
    DB_TIMEOUT_S=5
checks:
  mechanical:
    - {contains: DB_POOL_SIZE, name: names the setting}
  by_eye:
    - "its value fits three replicas under the limit"
    - "says only what the files show"
