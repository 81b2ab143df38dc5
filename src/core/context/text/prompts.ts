// The lines that say which command printed the text below them, and on which host.

export interface Prompt {
  /** Without `sudo`, and without the `ssh` or `exec` that carried it somewhere. */
  command: string;
  host?: string;
  /** The command ran elsewhere than its shell. A guest is a container, a pod or a namespace. */
  sentTo?: 'host' | 'guest';
}

/** Longer lines are output. The one-line capture command is longer too, and marks its own sections. */
const LONGEST_PROMPT = 1000;

const PROGRAMS = [
  'ip|ss|netstat|nstat|conntrack|sysctl|nft|ip6?tables[\\w-]*|kubectl|oc|docker|podman',
  'date|hostname|hostnamectl|uname|cat|grep|dmesg|journalctl|ovs-appctl',
  'sudo|ssh|nsenter|chroot|k3s|microk8s',
].join('|');
const KNOWN_COMMAND = new RegExp(`^(?:/[\\w/]*/)?(?:${PROGRAMS})(?: |$)`);

const HOST = '(?<host>[A-Za-z\\d][\\w.-]*)';
/** Each is followed by the command, whatever that is. */
const SHELL_PROMPTS = [
  // root@node1:~# and [root@node1 ~]#, perhaps behind the name of a virtual environment
  `(?:\\([\\w.-]+\\) ?)?\\[?[\\w.-]+@${HOST}(?:[: ][^#$%>]{0,200})?\\]? ?[#$%>]`,
  // node1:~ #, node1:/etc# and node1 ~ #
  `${HOST}(?::[~/]| ~)[^#$ ]{0,200} ?[#$]`,
  // sh-5.1#, busybox's "/ #", and a bare sign
  '(?:ba|z)?sh(?:-[\\d.]+)?[#$]|[~/][\\w/.-]* ?[#$]|[$❯]',
].map((prompt) => new RegExp(`^(?:${prompt})(?:\\s+(?<command>.*))?$`));
/** These signs also begin comments and other text, so the command must be a known one. */
const DOUBTFUL_PROMPT = new RegExp(`^(?:${HOST} ?[#$]|[#%+]|➜ +\\S+) ?(?<command>\\S.*)$`);
const PROMPT_SIGN = /[#$%>+❯➜]/;

const OPTIONS = '(?:-\\S+ +)*';
const SUDO = new RegExp(`^(?:sudo +${OPTIONS}|chroot +/host +|k3s +|microk8s[ .]|/[\\w/]*/)+`);
const carrying = (carrier: string): RegExp => new RegExp(`^${carrier}(?<command>.+)$`);
/** Each runs the rest of the line on another host, and names it. */
const TO_HOST = [
  `ssh +(?:-[ilopFJ] +\\S+ +|-\\S+ +)*(?:\\S+@)?${HOST} +(?:-- +)?`,
  `oc +debug +.*?nodes?/${HOST} .*?-- +`,
].map(carrying);
/** Each runs it in a network namespace, a container or a pod. */
const TO_GUEST = [
  `ip +netns +exec +${HOST} +`,
  `(?:docker|podman) +exec +${OPTIONS}${HOST} +`,
  `(?:kubectl|oc) +(?:-[nc] +\\S+ +|-\\S+ +)*exec +(?:-[nc] +\\S+ +|-\\S+ +)*(?:\\w+/)?${HOST} .*?-- +`,
].map(carrying);
/** `ip -n blue route` is `ip netns exec blue ip route`. */
const NETNS_OPTION = /^ip +-n(?:etns)? +(\S+)/;

function unwrap(typed: string, host: string | undefined, sentTo?: Prompt['sentTo']): Prompt {
  const command = typed
    .trim()
    .replace(/^(['"])(.*)\1$/, '$2')
    .replace(SUDO, '')
    .replace(NETNS_OPTION, 'ip netns exec $1 ip');
  for (const carrier of [...TO_HOST, ...TO_GUEST]) {
    const carried = carrier.exec(command)?.groups;
    if (carried)
      return unwrap(carried.command, carried.host, TO_GUEST.includes(carrier) ? 'guest' : 'host');
  }
  return { command, host: host === 'localhost' ? undefined : host, sentTo };
}

/** A line that was typed into a shell. */
export function promptOf(text: string): Prompt | undefined {
  if (text.length > LONGEST_PROMPT || !PROMPT_SIGN.test(text)) return undefined;
  for (const pattern of SHELL_PROMPTS) {
    const typed: Partial<Record<string, string>> | undefined = pattern.exec(text)?.groups;
    if (typed) return unwrap(typed.command ?? '', typed.host);
  }
  const doubtful = DOUBTFUL_PROMPT.exec(text)?.groups;
  if (!doubtful || !KNOWN_COMMAND.test(doubtful.command)) return undefined;
  return unwrap(doubtful.command, doubtful.host);
}

const LEADING_DECORATION = /^[\s#=*_`>[-]+/;
const TRAILING_DECORATION = /(?<![\s#=*_`<\]:-])[\s#=*_`<\]:-]+$/;
const OUTPUT_OF = /^(?:the )?output (?:of|from):? +[`'"]?/i;
/** "Here is what `ip rule` says:" */
const COMMAND_IN_PROSE = /`([^`]+)`[^`]*:$/;

/** A heading that names a command: `### ip route`, `*** Output of conntrack -S ***`. */
export function titleOf(text: string): Prompt | undefined {
  if (text.length > LONGEST_PROMPT) return undefined;
  const heading = text
    .replace(LEADING_DECORATION, '')
    .replace(TRAILING_DECORATION, '')
    .replace(OUTPUT_OF, '');
  const command = COMMAND_IN_PROSE.exec(text)?.[1] ?? heading;
  return KNOWN_COMMAND.test(command) ? unwrap(command, undefined) : undefined;
}

/** Its output went through `grep`, `head` or the like, and may lack lines. */
export const isPiped = (command: string | undefined): boolean =>
  /\|(?!\s*(?:cat|tee|less|more|column|sort)\b[^|]*$)/.test(command ?? '');
