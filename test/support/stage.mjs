// Stages an incident on real kernels: hosts are network namespaces, joined by veth pairs.
import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { setTimeout as pause } from 'node:timers/promises';
import { realTable } from './real-table.mjs';

const PEER = fileURLToPath(new URL('stage-peer.mjs', import.meta.url));

/** An answer within one machine takes far less, however busy it is. */
const PATIENCE_MS = 1500;
const LONGEST_WAIT_MS = 20_000;
const POLL_MS = 100;

/** For `collectWhen`: some data has gone unacknowledged for longer than it stays in flight. */
export const UNACKNOWLEDGED = / 2(?:[0-8]\d|9[0-6]) ESTABLISHED/;

/** What an engineer would collect, by file name. */
const COLLECTED = {
  'date.txt': 'date -u +%Y-%m-%dT%H:%M:%S.%3NZ',
  'conntrack.txt': 'conntrack -L 2>&1',
  'iptables-save.txt': 'iptables-save -c',
  'ip-addr.txt': 'ip addr',
  'ip-route.txt': 'ip route show table all',
  'ip-rule.txt': 'ip rule',
  'ss.txt': 'ss -tuna',
  'conntrack-S.txt': 'conntrack -S',
  'sysctl.txt': 'sysctl net.netfilter',
};

function endOf(text) {
  const [, address, port] = /^\[?(.*?)\]?:(\d+)$/.exec(text);
  return { address, port: Number(port) };
}

class Host {
  #calls = [];
  #peer;

  constructor(name, cleanUp) {
    this.name = name;
    this.cleanUp = cleanUp;
    const { inside, run, list } = realTable(cleanUp);
    this.inside = inside;
    this.namespace = inside.at(-1);
    /** Runs lines of shell in this host, and gives their output. */
    this.run = run;
    this.list = list;
  }

  /** Makes it forward packets, and track them: a namespace tracks nothing until a rule asks. */
  route() {
    this.run(
      'sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1',
      'iptables -A FORWARD -m conntrack --ctstate NEW',
      'ip6tables -A FORWARD -m conntrack --ctstate NEW',
    );
    return this;
  }

  /** An echo server. Options: `protocol`, `address`, `silent`, and for TCP `closes` (at once) and `delayMs`. */
  listen(port, options = {}) {
    return this.#call('listen', { port, ...options });
  }

  /**
   * Opens sockets to "address:port". Options: `protocol`, `sourceAddress`, `sourcePort` (the first),
   * and for TCP `bytes`.
   * `ask()` sends that many on each, and gives how many were answered.
   */
  async open(count, to, { sourcePort, ...options } = {}) {
    const opened = [];
    for (let index = 0; index < count; index++) {
      const own = { ...endOf(to), ...options, sourcePort: sourcePort && sourcePort + index };
      opened.push(await this.#call('open', own));
    }
    const ids = opened.map(({ id }) => id);
    return {
      sourcePorts: opened.map((each) => each.sourcePort),
      ask: async (patienceMs = PATIENCE_MS) =>
        (await this.#call('ask', { ids, patienceMs })).filter(Boolean).length,
      keepBusy: () => this.#call('keepBusy', { ids }),
      close: () => this.#call('close', { ids }),
    };
  }

  /** The usual files, as `{ 'FOLDER/conntrack.txt': text }`. `commands` adds or replaces some. */
  collect(folder = this.name, commands = {}) {
    const wanted = Object.entries({ ...COLLECTED, ...commands }).filter(([, command]) => command);
    // Entering the namespace costs more than most of these commands do.
    const outputs = this.run(...wanted.map(([, command]) => `(${command})\nprintf '\\0'`)).split(
      '\0',
    );
    return Object.fromEntries(wanted.map(([file], at) => [`${folder}/${file}`, outputs[at]]));
  }

  /** `collect`, with the first listing of the table that matches a pattern. */
  async collectWhen(pattern, folder = this.name, commands = {}) {
    // A timeout that falls sends no event to wait for.
    const deadline = Date.now() + LONGEST_WAIT_MS;
    let table = this.list();
    while (!pattern.test(table) && Date.now() < deadline) {
      await pause(POLL_MS);
      table = this.list();
    }
    return { ...this.collect(folder, commands), [`${folder}/conntrack.txt`]: table };
  }

  #start() {
    const [program, ...words] = [...this.inside, process.execPath, PEER];
    const peer = spawn(program, words, { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
    peer.on('message', ({ call, result, error }) => {
      if (error) this.#calls[call].reject(new Error(`${this.name}: ${error}`));
      else this.#calls[call].resolve(result);
    });
    this.cleanUp(() => void peer.kill());
    return peer;
  }

  #call(action, options) {
    this.#peer ??= this.#start();
    return new Promise((resolve, reject) => {
      const call = this.#calls.push({ resolve, reject }) - 1;
      this.#peer.send({ call, action, options });
    });
  }
}

/** A host for each name. `cleanUp` is given the functions that remove them. */
export const hosts = (cleanUp, ...names) => names.map((name) => new Host(name, cleanUp));

function bringUp(host, device, prefix) {
  const atOnce = prefix.includes(':') ? 'nodad' : '';
  host.run(`ip addr add ${prefix} dev ${device} ${atOnce}`, `ip link set ${device} up`);
}

/** A cable between two hosts. On each, the interface is named `to-OTHER`. */
export function link(host, prefix, other, otherPrefix) {
  const device = `to-${other.name}`;
  const otherDevice = `to-${host.name}`;
  host.run(`ip link add ${device} type veth peer name ${otherDevice} netns ${other.namespace}`);
  bringUp(host, device, prefix);
  bringUp(other, otherDevice, otherPrefix);
}

/** Links a host to the router that is its default gateway. */
export function attach(host, prefix, router, routerPrefix) {
  link(host, prefix, router, routerPrefix);
  host.run(`ip route add default via ${routerPrefix.split('/')[0]}`);
}
