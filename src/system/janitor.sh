# Reads chores until cdptest has gone, however that came about, and then does those that are left.
partial=
while IFS= read -r chore; do
  what=${chore#* }
  case $chore in
    KILL* | TERM*) eval "group$what=${chore%% *}" && groups="$groups $what" ;;
    spare*) unset "group$what" ;;
    remove\ ?*) set -- "$@" "$what" ;;
    file*) partial=$what ;;
  esac
done

for group in $groups; do
  eval "signal=\$group$group"
  [ -n "$signal" ] && kill -s "$signal" -- "-$group" && [ "$signal" = TERM ] && slow="$slow -$group"
done
[ -n "$partial" ] && rm -f -- "$partial"
for folder; do
  # A dying browser may still write there.
  for _ in 1 2 3; do
    [ -d "$folder" ] && sleep 0.1 && chmod -R u+rwx "$folder"
    rm -rf "$folder"
  done
done
if [ -n "$slow" ]; then
  tenths=50
  while [ $((tenths -= 1)) -gt 0 ] && kill -s 0 -- $slow; do sleep 0.1; done
  kill -s KILL -- $slow
fi
