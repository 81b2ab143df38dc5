// The lines that say which command printed the text below them, and on which host.

import type { Namespace } from '../../base/source';
import { withoutCarriers } from './carriers';

export interface Prompt {
  /** Without `sudo`, and without the `ssh` or `exec` that carried it somewhere. */
  command: string;
  host?: string;
  /** The command left the host of its shell, for `host` or for a pod on some node. */
  isRemote?: boolean;
  namespace?: Namespace;
}

/** Longer lines are output. The one-line capture command is longer too, and marks its own sections. */
const LONGEST_PROMPT = 1000;

const PROGRAMS = [
  '(?:timeout \\d+s? )?tcpdump(?= -)',
  'conntrackd(?= -)',
  'tc(?= (?:-\\w+ )*q)',
  'ip|ipset|ss|netstat|nstat|conntrack|sysctl|nft|ip6?tables[\\w-]*|kubectl|oc|docker|podman',
  'date|hostname|hostnamectl|uname|cat|grep|dmesg|journalctl|ov[sn]-appctl|ovs-vsctl|ovn-[ns]bctl|ovsdb-client',
  'sudo|ssh|nsenter|chroot|k3s|microk8s|nerdctl|crictl',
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

function unwrap(typed: string, host: string | undefined): Prompt {
  const prompt = withoutCarriers({ command: typed, host });
  return prompt.host === 'localhost' ? { ...prompt, host: undefined } : prompt;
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
