// The programs that run the rest of their line on another host, or in another network namespace.
import type { Namespace } from '../../base/source';
import type { Prompt } from './prompts';

/** Gives the command that a line carries, and where to. Undefined for a line of another program. */
type Carrier = (prompt: Prompt) => Prompt | undefined;

const OPTIONS = '(?:-\\S+ +)*';
const SUDO = new RegExp(`^(?:sudo +${OPTIONS}|chroot +/host +|k3s +|microk8s[ .]|/[\\w/]*/)+`);
const HOST = '(?<name>[A-Za-z\\d][\\w.-]*)';
/** A word as the shell reads it, which may hold a `$(…)` with spaces. */
const WORD = '(?:\\$\\([^)]*\\)|`[^`]*`|"[^"]*"|\\$(?!\\()|[^\\s$`"])+';
const NAME = `(?<name>(?!-)${WORD})`;
/** With no command, each of these programs opens a shell. */
const REST = '(?: +(?<command>.*))?$';

/** A variable may have had another value on every line. */
function named(by: 'name' | 'container', typed: string): Namespace {
  const name = typed.replace(/^(['"])(.*)\1$/, '$2');
  return { by: /^[\w.:@-]+$/.test(name) ? by : 'other', name };
}

function carrier(pattern: string, placeOf: (name: string) => Partial<Prompt>): Carrier {
  const whole = new RegExp(`^${pattern}${REST}`);
  return (prompt) => {
    const groups: Partial<Record<string, string>> | undefined = whole.exec(prompt.command)?.groups;
    return groups && { ...prompt, ...placeOf(groups.name ?? ''), command: groups.command ?? '' };
  };
}

const onHost = (host: string): Partial<Prompt> => ({ host, isRemote: true, namespace: undefined });
const inNetns = (name: string): Partial<Prompt> => ({ namespace: named('name', name) });
const inContainer = (name: string): Partial<Prompt> => ({ namespace: named('container', name) });
const inPod = (name: string): Partial<Prompt> => ({
  ...inContainer(name.replace(/^\w+\//, '')),
  host: undefined,
  isRemote: true,
});

/** `ip -n blue route` and `ss -N blue -t` are `ip netns exec blue …`. */
const NETNS_OPTION = new RegExp(
  `^(?<program>(?:ip|tc|bridge)(?: +-\\w+)*?(?= +-n)|ss(?: +-\\w+)*?(?= +(?:-N|--net))) +(?:-n(?:et(?:ns)?)?|-N|--net)[ =]+${NAME}${REST}`,
);

const netnsOption: Carrier = (prompt) => {
  const { program, name = '', command = '' } = NETNS_OPTION.exec(prompt.command)?.groups ?? {};
  return program ? { ...prompt, ...inNetns(name), command: `${program} ${command}` } : undefined;
};

/** Of nsenter's options, only the target and the two ids take a value in a word of its own. */
const NSENTER = new RegExp(
  `^nsenter(?<options>(?: +(?:(?:-[a-zA-Z]*[tSG]|--target|--set[ug]id) +(?!-)${WORD}|-${WORD}))+)${REST}`,
);
const TARGET = new RegExp(` (?:-[a-zA-Z]*?t|--target)[ =]*(${WORD})`);
const NET_FILE = new RegExp(` (?:-n(?=[/$"])|--net=)(${WORD})`);
const ENTERS_NETWORK = / (?:-[a-zA-Z]*[na]|--net\b|--all\b)/;

function enteredBy(options: string): Namespace | undefined {
  const file = NET_FILE.exec(options)?.[1];
  const netns = file && /\/run\/netns\/([^"]+)/.exec(file)?.[1];
  if (netns) return named('name', netns);
  const target = file ? /^"?\/proc\/(\d+)\/ns\/net/.exec(file)?.[1] : TARGET.exec(options)?.[1];
  // Process 1 is in the node's own namespace.
  if (target === '1') return undefined;
  if (target && /^\d+$/.test(target)) return { by: 'process', pid: Number(target) };
  return { by: 'other', name: file ?? target ?? options.trim() };
}

const nsenter: Carrier = (prompt) => {
  const { options, command = '' } = NSENTER.exec(prompt.command)?.groups ?? {};
  if (!options) return undefined;
  const entered = ENTERS_NETWORK.test(options) ? enteredBy(options) : prompt.namespace;
  // From a pod, process 1 leads to a node that only the pod's name tells from the others.
  const namespace = entered ?? (prompt.isRemote && !prompt.host ? prompt.namespace : undefined);
  return { ...prompt, namespace, command };
};

const optionsOf = (withValue: string): string =>
  `(?:(?:${withValue}) +\\S+ +|(?!(?:${withValue}) )-\\S+ +)*`;
const KUBECTL_OPTIONS = optionsOf('-[nc]|--namespace|--container|--context|--kubeconfig');
const EXEC_OPTIONS = optionsOf('-[euw]|--env|--user|--workdir');

const CARRIERS: readonly Carrier[] = [
  carrier(`ssh +${optionsOf('-[ilopFJ]')}(?:\\S+@)?${HOST}(?: +--)?`, onHost),
  carrier(`oc +debug +.*?nodes?/${HOST}(?: .*?)? --`, onHost),
  carrier(`ip +net(?:ns?)? +e(?:x|xec?)? +${NAME}`, inNetns),
  netnsOption,
  nsenter,
  carrier(
    `(?:docker|podman|nerdctl|crictl|lxc|incus)(?:[ -]compose| +container)? +exec +${EXEC_OPTIONS}${NAME}(?: +--)?`,
    inContainer,
  ),
  carrier(
    `(?:kubectl|oc) +${KUBECTL_OPTIONS}(?:exec|rsh) +${KUBECTL_OPTIONS}${NAME}(?:(?: .*?)? --)?`,
    inPod,
  ),
  carrier('(?:ba)?sh +-c', () => ({})),
];

/** A process shows the table and the counters of its own namespace. */
function inProcessFiles(prompt: Prompt): Prompt {
  const pid = Number(/\/proc\/(\d+)\/net\//.exec(prompt.command)?.[1] ?? 1);
  return pid === 1 ? prompt : { ...prompt, namespace: { by: 'process', pid } };
}

/** The command at the end of a chain such as `sudo ssh gw ip netns exec blue`, and where it ran. */
export function withoutCarriers(typed: Prompt): Prompt {
  const command = typed.command
    .trim()
    .replace(/^(['"])(.*)\1$/, '$2')
    .replace(SUDO, '');
  for (const carry of CARRIERS) {
    const carried = carry({ ...typed, command });
    if (carried) return withoutCarriers(carried);
  }
  return inProcessFiles({ ...typed, command });
}
