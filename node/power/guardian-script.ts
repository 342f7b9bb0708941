/**
 * The guardian: shell built-ins only, so it never forks, even when memory has run out. It reads lines:
 *
 *   +LEAST|MOST|ORIGINAL|FILE   an entry of the next list
 *   =                           the next list is whole and replaces the present one
 *   SECONDS                     the lease ends in so long
 *
 * It restores when the lease or its input ends. Restoring twice does no harm, so it goes on once a second until the
 * agent empties the list: an agent that froze just before a write cannot leave that cap behind when it wakes.
 */
export const GUARDIAN_SCRIPT = `
trap '' HUP INT QUIT TERM PIPE TSTP TTIN TTOU USR1 USR2
set -f
echo -1000 >/proc/self/oom_score_adj
newline='
'
IFS=$newline list= next= lease=1

restore() {
  for entry in $list; do
    least=\${entry%%|*} entry=\${entry#*|}
    most=\${entry%%|*} entry=\${entry#*|}
    original=\${entry%%|*} file=\${entry#*|} found=
    [ -f "$file" ] || continue
    read -r found <"$file"
    [ "$found" = "$original" ] && continue
    value=\${found%% *}
    case $value in
      max | -1) continue ;;
      '' | *[!0-9]*) ;;
      *) [ "$value" -ge "$least" ] && [ "$value" -le "$most" ] || continue ;;
    esac
    # Truncating an ordinary file leaves it empty for a while and waits for the disk, so only a shorter text does.
    if [ \${#original} -lt \${#found} ]; then echo "$original" >"$file"; else echo "$original" 1<>"$file"; fi
  done
}

# Older shells time out in whole seconds only. One that cannot at all never says that it is ready.
whole=
read -r -t 5.5 line || { whole=1; read -r -t 5 line; } || exit 1
echo ready
while :; do
  line=unread
  if [ -z "$list" ]; then read -r line; else read -r -t "$lease" line; fi
  status=$?
  if [ $status -ne 0 ]; then
    restore
    # A time-out has a high status in some shells, and leaves the variable alone in the others.
    [ $status -gt 128 ] || [ "$line" = unread ] || exit 0
    lease=1
    continue
  fi
  case $line in
    +*) next=$next\${line#+}$newline ;;
    =) list=$next next= ;;
    [0-9]*.[0-9][0-9][0-9]) if [ "$whole" ]; then lease=$((\${line%.*} + 1)); else lease=$line; fi ;;
  esac
done
`;

/**
 * `wattmesh-guardian DIR`, for where a guardian inside the agent's container would die with it. It serves one agent
 * after another. A guardian that has an agent ignores SIGTERM, so this ends only after that agent has.
 */
export const STANDALONE_GUARDIAN = `#!/usr/bin/env bash
# Restores the power limits if the agent dies or stands still. Set the agent's power.guardianDir to DIR.
case $1 in '' | -*) echo 'usage: wattmesh-guardian DIR' >&2; exit 1 ;; esac
umask 077
mkdir -p "$1" && cd "$1" || exit 1
for pipe in orders replies; do [ -p $pipe ] || mkfifo $pipe || exit 1; done

guard() {${GUARDIAN_SCRIPT}}

trap 'kill $! 2>/dev/null; until wait; do :; done; exit 0' HUP INT TERM
while [ -p orders ] && [ -p replies ]; do
  (exec <orders >replies 2>/dev/null; guard) &
  wait $!
done
echo "wattmesh-guardian: the pipes in $1 are gone" >&2
exit 1
`;
