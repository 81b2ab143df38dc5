// The recorder for a node with no Node.js. It writes the same files, and goes by the same journal
// and locks, but thins only what is pinned.
import { captureSteps, DEFINE_NOW, SHELL_ORIGIN, TAKE_CONTEXT } from '../shell/capture-script';
import { FEWEST_IN_BURST, PINNED_MS, TELLING_PATTERN, TIMES_USUAL, WINDOW_SECONDS } from './bursts';
import { ENABLE_EVENTS, EVENTS_SETTING, HEARTBEAT, KEEP_LISTENING, START_LISTENER } from './events';
import { DRAFT_PATTERN, JOURNAL_NAME, RECORDED_PATTERN, UNFINISHED } from './file-names';
import { JOURNAL_HEADER, SCRIPT_SOURCE } from './journal';
import { CONTEXT_EVERY, DEFAULT_INTERVAL_SECONDS, DEFAULT_MAX_SIZE_MB, MOST_FILES } from './limits';
import { GIVE_WAY_SECONDS, LOCK_FRESH_SECONDS, LOCK_PATTERN, lockName } from './lock';

const PINNED_SECONDS = PINNED_MS / 1000;
/** About a megabyte. */
const EVENTS_PER_FILE = 5000;
/** The rest of the limit is for what is written between two looks at the size. */
const KIB_PER_MB = 850;

const block = (steps: readonly string[]): string => steps.join('\n  ');

const OPENING = `#!/bin/sh
# Records this node's conntrack table and events for Conntrack Lens. It changes no setting.
# Run it as root, and stop it with Ctrl+C: sh record.sh FOLDER [INTERVAL_SECONDS [MAX_SIZE_MB]]
interval=\${2:-${DEFAULT_INTERVAL_SECONDS}} limit=\${3:-${DEFAULT_MAX_SIZE_MB}} journal=${JOURNAL_NAME}
host=${SHELL_ORIGIN.host} boot=${SHELL_ORIGIN.bootId}
netns=${SHELL_ORIGIN.netns}
refuse() { echo "$*" >&2; exit 2; }
[ "$1" ] || refuse 'Give a folder.'
for number in "$interval" "$limit"; do
  case $number in 0* | *[!0-9]*) refuse 'Give whole numbers above 0.';; esac
done
conntrack -C > /dev/null || exit 2
umask 077; mkdir -p -- "$1" && CDPATH='' cd -- "$1" || exit 2`;

const HELPERS = `${DEFINE_NOW}
at() { date -u -d "@$(($(date +%s) + $1))" +%Y-%m-%dT%H:%M:%SZ; }
note() { echo "$(now) $*" >> $journal; }
note_start() { note start host="$host" boot-id="$boot" netns="$netns" source=${SCRIPT_SOURCE} pid=$$; }
gap() { echo "$1 gap cause=$2 to=$3" >> $journal; }
plain() { find . -maxdepth 1 -type f | grep -E "^[.]/($1)$" | cut -c 3-; }
exists() { [ -e "$1" ] || [ -h "$1" ]; }
free_name() {
  stem=$1-$(date -u +%Y%m%dT%H%M%SZ); name=$stem$2 attempt=1
  while exists "$name" || exists "$name${UNFINISHED}"; do
    attempt=$((attempt + 1)); name=$stem"_$attempt$2"
  done
}`;

const LOCK = `read -r space < /proc/sys/kernel/random/boot_id
space=$space-$(stat -L -c %i /proc/self/ns/pid)
lock=${lockName({ pid: '$$', space: '$space' })}
rivals() {
  for other in $(plain '${LOCK_PATTERN}' | LC_ALL=C sort); do
    [ "$other" != "$lock" ] && touched=$(date -r "$other" +%s 2>/dev/null) || continue
    pid=$(echo "$other" | cut -d . -f 3) age=$(($(date +%s) - touched))
    [ "$other" = "${lockName({ pid: '$pid', space: '$space' })}" ] && [ ! -d "/proc/$pid" ] && age=${LOCK_FRESH_SECONDS}
    if [ "\${age#-}" -lt ${LOCK_FRESH_SECONDS} ]; then echo "$other"; else rm -f "$other"; fi
  done
}
hold_folder() {
  trap 'rm -f "$lock"' EXIT; trap 'exit 2' HUP INT QUIT TERM; trap : PIPE
  rm -f "$lock"; (set -C; : > "$lock") || exit 2
  holder=$(rivals | head -n 1)
  first=$(printf '%s\\n' "$holder" "$lock" | LC_ALL=C sort | head -n 1)
  [ "$first" = "$lock" ] && { sleep ${GIVE_WAY_SECONDS}; holder=$(rivals | head -n 1); }
  [ -z "$holder" ] || refuse "Process $(echo "$holder" | cut -d . -f 3) is already recording here."
}`;

const CAPTURE = `capture() (
  ${block(captureSteps([`[ "$1" = 0 ] && { ${TAKE_CONTEXT.join('; ')}; }`]))}
)
save() {
  free_name table .conntrack; draft=$name${UNFINISHED}
  if capture $((taken % ${CONTEXT_EVERY})) > "$draft" 2>/dev/null && tail -n 1 "$draft" | grep -q ' end$'
  then
    mv "$draft" "$name"; taken=$((taken + 1))
    [ -z "$failing" ] || note resume cause="$failing"; failing=
  elif [ -z "$failing" ]; then
    failing=no-captures; df -P . | grep -q ' 100%' && failing=disk-full
    note gap cause=$failing
  fi
  rm -f "$draft"
}`;

/** awk cuts the events into files, signals a burst or a loss, and ends when the script has. It also keeps the lock fresh, as a capture can take long. */
const LISTEN = `listen() (
  ${block(START_LISTENER)}
  while ${KEEP_LISTENING}; do :; done
)
awk -W version </dev/null 2>&1 | grep -q mawk && unbuffered='-W interactive'
start() { listen | awk $unbuffered -v script=$$ -v lock="$lock" '
  $0 == "${HEARTBEAT}" { if (system("kill -0 " script " 2>/dev/null && touch -c " lock)) exit }
  /ENOBUFS/ { system("kill -USR2 " script) }
  !/^\\[/ { next }
  lines++ % ${EVENTS_PER_FILE} == 0 {
    close(file); date = "date -u +%Y%m%dT%H%M%SZ"; date | getline time; close(date)
    file = "events-" time ".log"
    for (n = 2; !system("test -e " file " || test -h " file); n++) file = "events-" time "_" n ".log"
  }
  { print >> file; fflush(file) }
  /DESTROY.*USERSPACE|DESTROY.* 6 [0-9]+ ESTABLISHED|NEW.* ESTABLISHED/ {
    window = int(substr($1, 2) / ${WINDOW_SECONDS})
    if (window != last) { usual = window == last + 1 ? count : 0; count = 0; last = window }
    signal = /NEW/ ? "ALRM" : "USR1"
    if (++count == ${FEWEST_IN_BURST} + ${TIMES_USUAL} * usual) system("kill -" signal " " script)
  }' & events=$!; }`;

const PIN = `pin() {
  note pin cause="$burst" from="$(at -${PINNED_SECONDS})" to="$(at ${PINNED_SECONDS})" || return
  echo "$(now) Pinned a burst of $burst." 2>/dev/null
  burst='' due=0 taken=0
}`;

/** In awk: the time in a name or a field, as a number that sorts. */
const AWK_TIME = `function time(text) { gsub(/[^0-9]/, "", text); return substr(text, 1, 14) + 0 }`;

/** Of the files that match a pattern, those begun during a run of the journal. Oldest first. */
const OURS = `ours() { plain "$1" | LC_ALL=C sort -t - -k 2 | awk -v now="$(now)" -v journal=$journal '
  ${AWK_TIME}
  BEGIN { while ((getline < journal) > 0) {
    if (($2 == "start" || $2 == "stop") && !(runs in to)) to[runs] = time($1)
    if ($2 == "start") from[++runs] = time($1)
  } }
  { begun = time($0)
    for (run = runs; run > 0; run--)
      if (begun >= from[run] && begun <= (run in to ? to[run] : time(now))) { print; break }
  }'
}`;

/**
 * Events were written until the next file of them began. A pin also keeps the two captures before
 * it and the one after, however far apart they are. If what is not pinned is not enough, the status
 * is 3 and the files are the pinned ones to thin. If even that could not be enough, it is 1.
 */
const CHOOSE = `choose() {
  du -k $journal $(ours '${RECORDED_PATTERN}') |
    awk -v room=$((limit * ${KIB_PER_MB})) -v journal=$journal '
    ${AWK_TIME}
    BEGIN { while ((getline < journal) > 0) if ($2 == "pin") {
      at[++pins] = time($1)
      for (f = 3; f <= NF; f++) {
        if ($f ~ /^from=/) from[pins] = time($f)
        if ($f ~ /^to=/) to[pins] = time($f)
      }
    } }
    { used += $1 }
    $2 != journal { name[++files] = $2; size[files] = $1; began[files] = ended[files] = time($2) }
    $2 ~ /^table/ { table[++tables] = files }
    $2 ~ /^events/ { ended[open] = began[files]; open = files }
    END {
      if (used <= room && files <= ${2 * MOST_FILES}) exit
      kept[open] = kept[table[tables]] = 1
      for (p = 1; p <= pins; p++) {
        for (f = 1; f <= files; f++) if (ended[f] >= from[p] && began[f] <= to[p]) pinned[f] = 1
        for (t = tables; t > 0 && began[table[t]] > at[p]; ) t--
        kept[table[t - 1]] = kept[table[t]] = kept[table[t + 1]] = 1
      }
      left = files
      for (f = 1; f <= files && (used > room || left > ${2 * MOST_FILES}); f++)
        if (!(f in kept) && !(f in pinned)) { loose = loose " " name[f]; used -= size[f]; left-- }
      if (used <= room) { print loose; exit }
      for (pass = 1; pass <= 2; pass++) for (f = 1; f <= files && used > room; f++)
        if ((f in pinned) && !(f in kept) && name[f] ~ (pass == 1 ? "^events[^.]*[.]log" : "^table")) {
          print name[f]; used -= size[f]
        }
      exit (used > room ? 1 : 3)
    }'
}`;

/** Of a pinned file of events, the deletions and pickups stay. A capture that shows no burst goes. */
const MAKE_ROOM = `thin() {
  case $1 in table-*) rm -f "$1"; return;; esac
  thinned=\${1%.log}.thinned.log; draft=$thinned${UNFINISHED}
  exists "$thinned" && return 1
  rm -f "$draft"; grep -E '${TELLING_PATTERN}' "$1" > "$draft"
  case $? in 0) mv "$draft" "$thinned";; 1) rm -f "$draft";; *) rm -f "$draft"; return 1;; esac && rm -f "$1"
}
full() { echo "Stopped: what must be kept fills $limit MB." >&2; exit 1; }
make_room() {
  until going=$(choose); do
    [ $? = 3 ] || full
    for file in $going; do thin "$file" || full; done
  done
  [ -z "$going" ] || rm -f $going
}`;

const CARRY_ON = `earlier() { grep ' start ' $journal | tail -n 1 | grep -o " $1=[^ ]*" | cut -d = -f 2; }
differs() { was=$(earlier "$1"); [ "$was" ] && [ "$2" ] && [ "$was" != "$2" ]; }
carry_on() {
  cause=crash; differs boot-id "$boot" && cause=reboot
  if [ "$(earlier host)" != "$host" ] || differs source ${SCRIPT_SOURCE} ||
    { [ $cause = crash ] && differs netns "$netns"; }
  then refuse 'It holds a recording of another node, namespace or command. Choose another folder.'; fi
  [ $cause = crash ] && tail -n 1 $journal | grep -q ' stop$' && cause=stopped
  make_room
  ended=$(date -u -r $journal +%Y-%m-%dT%H:%M:%SZ)
  [ -z "$(tail -c 1 $journal)" ] || echo >> $journal
  gap "$ended" $cause "$(now)"
  for draft in $(ours '${DRAFT_PATTERN}'); do rm -f "$draft"; done
}`;

const BEGIN = `hold_folder
if exists $journal; then
  [ -f $journal ] && [ ! -h $journal ] && { [ ! -s $journal ] || head -n 1 $journal | grep -q '^${JOURNAL_HEADER}'; } ||
    refuse "Its $journal is no recorder's. Choose another folder."
fi
[ -s $journal ] || echo '${JOURNAL_HEADER}' > $journal || exit 2
grep -q ' start ' $journal && carry_on
note_start || exit 2
due=0 taken=0 failing='' burst='' lost='' events=''
trap 'kill $events 2>/dev/null; wait; [ -e "$lock" ] && note stop; rm -f "$lock"' EXIT
trap 'trap "" HUP INT QUIT TERM; [ "$burst" ] && pin; taken=0; save; exit 0' HUP INT QUIT TERM
trap burst=deletions USR1; trap burst=pickups ALRM; trap lost=1 USR2
[ "${EVENTS_SETTING}" = 1 ] ||
  echo 'Older connections send no events. For new ones to send them: ${ENABLE_EVENTS}' >&2`;

/** A clock that is set back starts a new run, or the files after that would be of none. */
const LOOP = `start; last=$(date +%s)
while sleep 1; touch -c $journal "$lock"; time=$(date +%s); do
  [ -e "$lock" ] || refuse 'Stopped: the folder is gone, or another recorder has taken it.'
  [ "$time" -ge "$last" ] || {
    echo "$(at $((last - time + 1))) stop" >> $journal; due=0
    note_start
  }
  last=$time
  [ "$lost" ] && { lost=; gap "$(at -2)" events-lost "$(at 1)"; }
  kill -0 $events 2>/dev/null || { gap "$(at -1)" no-events "$(at 1)"; start; }
  [ "$burst" ] && pin
  [ "$time" -ge $due ] && { due=$((time + interval)); save; }
  [ "$burst" ] || make_room
done
`;

const SECTIONS = [
  OPENING,
  HELPERS,
  LOCK,
  CAPTURE,
  LISTEN,
  PIN,
  OURS,
  CHOOSE,
  MAKE_ROOM,
  CARRY_ON,
  BEGIN,
  LOOP,
];
export const RECORD_SCRIPT = SECTIONS.join('\n\n');
