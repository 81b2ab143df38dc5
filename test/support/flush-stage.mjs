// A gateway with every kind of NAT, and real connections through it that a flush can break.
import { execFile, execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { scratch } from './files.mjs';
import { attach, hosts } from './stage.mjs';

const PEER = fileURLToPath(new URL('flush-peer.mjs', import.meta.url));
const PORT = 8080;
const SERVERS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].map((last) => `10.2.0.${last}`);
const SERVERS_6 = ['fd00:2::2', 'fd00:2::3'];
/** Long enough for the next retransmission of data that has waited several seconds. */
const PATIENCE_MS = 30_000;
/** In which a packet crosses the stage, and a reset comes back. */
const CROSSING_MS = 300;

const RULES = `table inet stage {
  chain zones {
    type filter hook prerouting priority raw
    ip daddr 10.9.0.5 ct zone set 5
    ip saddr 10.2.0.10 ct zone set 5
    ip daddr 10.2.0.11 ct original zone set 6
  }
  chain replaceable { dnat ip to 10.2.0.12; }
  chain destinations {
    type nat hook prerouting priority dstnat
    ip daddr 10.9.0.1 dnat ip to 10.2.0.2
    ip daddr 10.9.0.2 dnat ip to numgen inc mod 3 map { 0 : 10.2.0.2, 1 : 10.2.0.3, 2 : 10.2.0.4 }
    ip daddr 10.9.0.3 tcp dport 80 dnat ip to 10.2.0.7:${PORT}
    ip daddr 10.9.0.4 dnat ip to 10.2.0.8
    ip daddr 10.9.0.5 dnat ip to 10.2.0.10
    ip daddr 10.9.0.6 jump replaceable
    ip6 daddr fd00:9::1 dnat ip6 to numgen inc mod 2 map { 0 : fd00:2::2, 1 : fd00:2::3 }
  }
  chain marks {
    type filter hook forward priority filter
    ip daddr 10.2.0.9 tcp flags syn ct mark set 0x80000007
    ip saddr 10.2.0.9 ct mark != 0x80000007 drop
  }
  chain sources {
    type nat hook postrouting priority srcnat
    ip daddr 10.2.0.5 masquerade
    ip daddr { 10.2.0.6, 10.2.0.7, 10.2.0.11 } masquerade fully-random
    ip6 daddr fd00:2::3 masquerade fully-random
  }
}`;

/** As a stateful firewall in front of each host would have it. */
const NO_RESETS = `table inet quiet {
  chain out { type filter hook output priority raw; tcp flags rst drop; }
}`;

/** What the client dials. Where there are two, it dials both from one port, so one is rewritten. */
const KINDS = {
  'DNAT to one backend': [{ address: '10.9.0.1' }],
  'DNAT to several': [{ address: '10.9.0.2' }],
  masquerade: [{ address: '10.2.0.5' }],
  'random masquerade': [{ address: '10.2.0.6' }],
  'DNAT and masquerade': [{ address: '10.9.0.3', port: 80 }],
  'rewritten port of the direct one': [{ address: '10.9.0.4' }, { address: '10.2.0.8' }],
  'rewritten port of the DNAT one': [{ address: '10.2.0.8' }, { address: '10.9.0.4' }],
  mark: [{ address: '10.2.0.9' }],
  zone: [{ address: '10.9.0.5' }],
  'zone of one direction': [{ address: '10.2.0.11' }],
  IPv6: [{ address: 'fd00:9::1' }],
  'UDP with DNAT': [{ address: '10.9.0.2', protocol: 'udp' }],
  'UDP with masquerade': [{ address: '10.2.0.6', protocol: 'udp' }],
  'UDP over IPv6': [{ address: 'fd00:9::1', protocol: 'udp' }],
};

const OTHER_KINDS = {
  'no NAT': [{ address: '10.2.0.2' }],
  'UDP to one backend': [{ address: '10.9.0.6', protocol: 'udp' }],
};

const SPEAKERS = ['nobody', 'server', 'client', 'server and client'];

function peerIn(host) {
  const [program, ...words] = [...host.inside, process.execPath, PEER];
  const peer = spawn(program, words, { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  host.cleanUp(() => void peer.kill());
  const calls = [];
  peer.on('message', ({ call, result, error }) =>
    error ? calls[call].reject(new Error(error)) : calls[call].resolve(result),
  );
  return (action, options) =>
    new Promise((resolve, reject) => {
      peer.send({ call: calls.push({ resolve, reject }) - 1, action, options });
    });
}

/** Feeds a script to a shell in a host. `shell` may begin with `env`. */
export function runScript({ inside }, script, shell = ['sh']) {
  const [program, ...words] = [...inside, ...shell];
  return new Promise((resolve) => {
    const child = execFile(program, words, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.on('error', () => undefined).end(script);
  });
}

/**
 * A shell that finds BusyBox's tools, and of the others only conntrack and nft.
 * `beforeConntrack` is a line of shell that runs before each conntrack.
 */
export function busyboxShell(cleanUp, beforeConntrack = '') {
  const bin = scratch({}, cleanUp);
  const [busybox, conntrack, nft] = ['busybox', 'conntrack', 'nft'].map((tool) =>
    String(execFileSync('which', [tool])).trim(),
  );
  for (const tool of ['sh', 'awk', 'cat', 'ip', 'readlink', 'sleep', 'tr', 'uname'])
    fs.symlinkSync(busybox, path.join(bin, tool));
  fs.symlinkSync(nft, path.join(bin, 'nft'));
  const wrapper = `#!/bin/sh\nreal=${conntrack}\n${beforeConntrack}\nexec $real "$@"\n`;
  fs.writeFileSync(path.join(bin, 'conntrack'), wrapper, { mode: 0o755 });
  return ['env', `PATH=${bin}`, 'sh'];
}

const namesOf = (connections) => connections.map(({ name }) => name);

/** `strays`: whether a host that gets a packet of no connection `drops` or `resets` it. */
export async function flushStage(cleanUp, strays = 'drops') {
  const [client, gateway, server] = hosts(cleanUp, 'client', 'gw', 'server');
  attach(client, '10.1.0.2/24', gateway.route(), '10.1.0.1/24');
  attach(server, '10.2.0.2/24', gateway, '10.2.0.1/24');
  const addTo = (host, device, prefixes) =>
    host.run(...prefixes.map((prefix) => `ip addr add ${prefix} dev ${device} nodad`));
  addTo(gateway, 'to-client', ['fd00:1::1/64']);
  addTo(gateway, 'to-server', ['fd00:2::1/64']);
  addTo(client, 'to-gw', ['fd00:1::2/64']);
  addTo(server, 'to-gw', [...SERVERS.slice(1), ...SERVERS_6.map((each) => `${each}/64`)]);
  client.run('ip route add default via fd00:1::1');
  server.run('ip route add default via fd00:2::1');
  const load = (host, rules) => host.run(`nft -f - <<EOF\n${rules}\nEOF`);
  load(gateway, RULES);
  // On a busy machine, idle UDP would expire by itself during a test.
  gateway.run('sysctl -qw net.netfilter.nf_conntrack_udp_timeout=600');
  if (strays === 'drops') for (const host of [client, gateway, server]) load(host, NO_RESETS);

  const [atClient, atServer] = [client, server].map(peerIn);
  await atServer('listen', { addresses: [...SERVERS, ...SERVERS_6], port: PORT });
  let nextPort = 20_000;

  return {
    client,
    gateway,
    /** Opens one of a kind, and gives its connections. */
    async open(kind, { sourcePort = nextPort++, ...others } = {}) {
      const connections = (KINDS[kind] ?? OTHER_KINDS[kind]).map((dialled, at) => ({
        name: `${kind}, ${Object.values(others).join(' ')} ${sourcePort}.${at}`,
        ...{ kind, port: PORT, sourcePort, ...dialled, ...others },
      }));
      await atClient('open', connections);
      return connections;
    },
    /** Each kind with each speaker, once to speak before the last dump and once after it. */
    async openAll() {
      const connections = [];
      for (const kind of Object.keys(KINDS))
        for (const speaker of SPEAKERS)
          for (const when of ['early', 'late'])
            connections.push(...(await this.open(kind, { speaker, when })));
      return connections;
    },
    /** The one that was dialled last speaks first, which is the worse order for a rewritten port. */
    async speak(connections) {
      for (const [who, at] of Object.entries({ server: atServer, client: atClient })) {
        const speaking = connections.filter(({ speaker }) => speaker.includes(who));
        await at('speak', namesOf(speaking).reverse());
        await pause(CROSSING_MS);
      }
    },
    failing: (connections, patienceMs = PATIENCE_MS) =>
      atClient('failing', { names: namesOf(connections), patienceMs }),
    /** The names of those that either end knows to be reset. */
    reset: async () => new Set([...(await atClient('reset')), ...(await atServer('reset'))]),
    /** The backend of 'UDP to one backend' goes, and the rule gets another. */
    replaceBackend() {
      server.run('ip addr del 10.2.0.12/32 dev to-gw');
      load(
        gateway,
        'flush chain inet stage replaceable\nadd rule inet stage replaceable dnat ip to 10.2.0.2',
      );
    },
    close: (connections) => atClient('close', namesOf(connections)),
  };
}

/** Flushes under all kinds of connections, and gives them with the dumps from before and after. */
export async function flushedUnderAll(stage) {
  const { gateway } = stage;
  const dump = (name) => ({
    name,
    text: gateway.run('conntrack -L -f ipv4', 'conntrack -L -f ipv6'),
  });
  const connections = await stage.openAll();
  const before = dump('before.txt');
  gateway.run('conntrack -F');
  await stage.speak(connections.filter(({ when }) => when === 'early'));
  const after = dump('after.txt');
  await stage.speak(connections.filter(({ when }) => when === 'late'));
  return { connections, before, after };
}
