id: prune-releases
category: untangle
prompt: |
  This should keep the three highest versions. It worked for months, then deleted v1.10.0 a minute after we shipped it. Why? We also patch old versions now and then. Give me the fixed script (GNU/Linux).

  ```bash
  #!/usr/bin/env bash
  set -euo pipefail
  cd "$1"
  printf '%s\n' v* | sort | head -n -3 |
    while read -r old; do
      rm -r -- "$old"
    done
  ```
reference: |
  `sort` compares text, so v1.10.0 comes before v1.7.0. `sort -V` compares the numbers. Modification time is no substitute, since old versions get patches.

  ```bash
  #!/usr/bin/env bash
  set -euo pipefail
  cd "$1"
  printf '%s\n' v* | sort -V | head -n -3 |
    while read -r old; do
      rm -r -- "$old"
    done
  ```
checks:
  mechanical:
    - name: keeps the top three
      run: bash test.sh
  files:
    test.sh: |
      export LC_ALL=C
      day=10
      # In shipping order: the v1.7.1 patch came last.
      for v in 1.7.0 1.8.0 1.9.0 1.10.0 1.7.1; do
        mkdir -p "releases/v$v"
        touch -d "2024-03-$((day++))" "releases/v$v"
      done
      bash answer.sh releases || exit 1
      kept=$(ls releases | sort -V | paste -sd ' ')
      want="v1.8.0 v1.9.0 v1.10.0"
      echo "kept:   $kept"
      echo "wanted: $want"
      [[ $kept == "$want" ]]
  by_eye:
    - "explains that sort compares the versions as text"
    - "orders by version number, not by date"
