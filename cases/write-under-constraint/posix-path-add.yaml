id: posix-path-add
category: write-under-constraint
prompt: |
  Our new image has dash and no bash. Make this function work there. Hard rule: POSIX shell built-ins only, because it runs before PATH is usable. Return only the function; we source it.

  ```bash
  path_add() {
    if [[ -z $PATH ]]; then
      PATH=$1
    elif [[ :$PATH: != *:"$1":* ]]; then
      PATH+=":$1"
    fi
  }
  ```
reference: |
  `case` replaces the `[[ ]]` pattern match, and a plain assignment replaces `+=`.

  ```sh
  path_add() {
    case ":$PATH:" in
      ::) PATH=$1 ;;
      *:"$1":*) ;;
      *) PATH="$PATH:$1" ;;
    esac
  }
  ```
checks:
  mechanical:
    - name: works with no PATH
      run: sh test.sh
  files:
    test.sh: |
      . ./answer.sh
      expect() {
        PATH=$1
        path_add "$2"
        [ "$PATH" = "$3" ] && return
        echo "'$1' + '$2' gave '$PATH', wanted '$3'"
        exit 1
      }
      expect "" /a /a
      expect /a:/b /b /a:/b
      expect /a/bin /a /a/bin:/a
      expect /a "/my tools" "/a:/my tools"
      expect /ab "/a*" "/ab:/a*"
  by_eye:
    - "replaces both [[ ]] and += with POSIX forms"
    - "adds no leading colon when PATH is empty"
