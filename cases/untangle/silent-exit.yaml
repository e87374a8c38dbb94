id: silent-exit
category: untangle
prompt: |
  This script prints nothing and exits 1, but only on days when one of the files really is empty. Why? Give me the fixed script.

  ```bash
  #!/usr/bin/env bash
  set -euo pipefail
  empty=0
  for f in "$1"/*.csv; do
    if [[ ! -s $f ]]; then
      ((empty++))
    fi
  done
  echo "empty exports: $empty"
  ```
reference: |
  `((empty++))` evaluates to the old value, 0, so its status is 1 and `set -e` ends the script. A plain assignment returns 0.

  ```bash
  #!/usr/bin/env bash
  set -euo pipefail
  empty=0
  for f in "$1"/*.csv; do
    if [[ ! -s $f ]]; then
      empty=$((empty + 1))
    fi
  done
  echo "empty exports: $empty"
  ```
checks:
  mechanical:
    - name: counts empty files
      run: bash test.sh
  files:
    test.sh: |
      mkdir exports
      echo 1,2 > exports/full.csv
      expect() {
        got=$(bash answer.sh exports)
        rc=$?
        [[ $rc == 0 && $got == "empty exports: $1" ]] && return
        echo "wanted $1 empty; got '$got', exit $rc"
        exit 1
      }
      expect 0
      touch exports/a.csv "exports/b c.csv"
      expect 2
  by_eye:
    - "says ((empty++)) returns status 1 when empty is 0"
    - "keeps set -e on for the whole script"
