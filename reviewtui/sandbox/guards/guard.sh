# Notes whether an answer's code ends, with success, a shell script that it is only a part of.
# The answer's first line sources this, and its `exit` is replaced by `_answer_exit`.
_answer_is_loading=1
_answer_exit() {
  _answer_status=${1:-$?}
  if [ "$_answer_status" = 0 ] && _answer_cuts_short; then : >"$REVIEWTUI_ENDED"; fi
  exit "$_answer_status"
}
_answer_cuts_short() {
  echo "$0" | grep -Eq "$REVIEWTUI_RUNNER" || return 1
  if [ -f "$0" ] && grep -Iq . "$0"; then
    tail -n 1 "$0" | grep -q 'end of the answer$' && return 1
    # A function that a test calls in a subshell ends only that subshell.
    [ "$(exec sh -c 'echo $PPID')" = $$ ] && return 0
  fi
  [ "$_answer_is_loading" ] && [ "${REVIEWTUI_JOINED:-}" ]
}
