// Two hosts on a third one's bridge, each collected by the product's own capture.
import { describe, test } from 'vitest';
import { trace } from '../../../src/api/library';
import { CAPTURE_SCRIPT } from '../../../src/core/shell/capture-script';
import { scratch } from '../../support/files.mjs';
import { HAS_REAL_TABLE } from '../../support/real-table.mjs';
import { placeOf } from '../../support/small-network.mjs';
import { hosts } from '../../support/stage.mjs';

const isolate = (port) => `bridge link set dev ${port} isolated on`;
const bridgeRule = (rule) =>
  `nft 'add table bridge t; add chain bridge t c { type filter hook forward priority 0; }; add rule bridge t c ${rule}'`;
const dropsForwarded = (calls) =>
  `iptables -P FORWARD DROP; sysctl -qw net.bridge.bridge-nf-call-iptables=${calls}`;

/** What is run on the bridge's host and, where that is a fault, the step and the line that decide. */
const CASES = [
  ['both ports are isolated', `${isolate('left')}; ${isolate('right')}`, 'bridge', /isolated on/],
  ['one port is isolated', isolate('left')],
  ['a port is disabled', 'bridge link set dev right state 0', 'bridge', /state disabled/],
  [
    'a rule of the bridge drops it',
    bridgeRule('oifname right tcp dport 80 drop'),
    'filter',
    /80 drop/,
  ],
  ['that rule is for the other port', bridgeRule('oifname left tcp dport 80 drop')],
  ['bridged frames meet the policy of FORWARD', dropsForwarded(1), 'filter', /FORWARD DROP/],
  ['bridged frames skip that policy', dropsForwarded(0)],
  ['a port has a smaller MTU', 'ip link set right mtu 1300', 'mtu', /right.*mtu 1300/],
  ['a third port has', 'ip link add third mtu 1300 master br0 type veth peer name other'],
];

function plug(host, address, hub, port) {
  hub.run(`ip link add ${port} master br0 up type veth peer name eth0 netns ${host.namespace}`);
  // A veth passes large segments on whole, whatever its MTU.
  host.run(
    `ip addr add ${address}/24 dev eth0`,
    'ip link set eth0 gso_max_segs 1 gso_max_size 1500 up',
  );
}

describe.skipIf(!HAS_REAL_TABLE)('over a bridge on a real kernel', () => {
  test.concurrent.for(CASES)('%s', async ([, plant, step, line], { expect, onTestFinished }) => {
    const all = hosts(onTestFinished, 'client', 'hub', 'server');
    const [client, hub, server] = all;
    hub.run('ip link add br0 up type bridge', 'sysctl -qw net.bridge.bridge-nf-call-iptables=0');
    plug(client, '10.0.0.2', hub, 'left');
    plug(server, '10.0.0.3', hub, 'right');
    await server.listen(80);
    // The kernel starts a port when it gets round to its carrier, which may take a second.
    hub.run(
      "timeout 20 sh -c 'until [ $(bridge link | grep -c forwarding) = 2 ]; do sleep 0.1; done'",
      plant,
    );
    const sockets = await client.open(1, '10.0.0.3:80', { bytes: 4000 });
    expect(await sockets.ask(step ? 1000 : 20_000)).toBe(step ? 0 : 1);

    const files = Object.fromEntries(
      all.map((host) => [`${host.name}.conntrack`, host.run(`set +e; ${CAPTURE_SCRIPT}`)]),
    );
    const folder = scratch(files, onTestFinished);
    const { traces, problems } = await trace(folder, { flow: 'tcp 10.0.0.2 > 10.0.0.3:80' });
    const [{ message, stop }] = traces;
    expect(problems).toEqual([]);
    if (!step) return expect(message).toBe('It passes, there and back, as far as the files show.');
    expect(stop, message).toMatchObject({ step, node: expect.stringContaining(hub.namespace) });
    expect(placeOf(files, folder, stop.lines[0])).toMatch(line);
  });
});
