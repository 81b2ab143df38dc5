// The kernel is the judge: each verdict is held against a real connection, and each stop against the planted fault.
import fc from 'fast-check';
import { describe, test } from 'vitest';
import { trace } from '../../../src/api/library';
import { scratch } from '../../support/files.mjs';
import { randomNetwork } from '../../support/random-network.mjs';
import { HAS_REAL_TABLE } from '../../support/real-table.mjs';

const roundBySpare = (net) =>
  net.r2.run(`${net.ip} route replace ${net.prefix(1)} via ${net.address(3, 1)}`);

function setTtl(net, hook, hops) {
  const [target, header] = net.family === 4 ? ['TTL --ttl', 'ip ttl'] : ['HL --hl', 'ip6 hoplimit'];
  net.rule(
    net.r2,
    'mangle',
    hook,
    `-p tcp --sport 443 -j ${target}-set ${hops}`,
    `tcp sport 443 ${header} set ${hops}`,
  );
}

/** `at`: the node, the direction and the step. `cites`: the line that decides, unless it is an absent one. */
const FAULTS = {
  none: {},
  'a rule drops the request': {
    at: 'r1 request filter',
    cites: /443.* (DROP|drop)/,
    plant: (net) =>
      net.rule(
        net.r1,
        'filter',
        'forward',
        '-p tcp --dport 443 -j DROP',
        'tcp dport 443 counter drop',
      ),
  },
  'a rule rejects the reply, before its NAT is undone': {
    at: 'r2 reply filter',
    cites: /sport 80.* (REJECT|reject)/,
    plant: (net) =>
      net.rule(net.r2, 'filter', 'forward', '-p tcp --sport 80 -j REJECT', 'tcp sport 80 reject', {
        first: true,
      }),
  },
  'only replies are exempt from tracking': {
    needs: { isStateful: true },
    at: 'r2 reply filter',
    cites: /DROP|drop/,
    plant: (net) =>
      net.rule(
        net.r2,
        'raw',
        'prerouting',
        '-p tcp --sport 443 -j CT --notrack',
        'tcp sport 443 notrack',
      ),
  },
  'a marked packet is routed into a black hole': {
    at: 'r1 request route',
    cites: /^blackhole default/,
    plant(net) {
      net.rule(
        net.r1,
        'mangle',
        'prerouting',
        '-p tcp --dport 443 -j MARK --set-mark 7',
        'tcp dport 443 meta mark set 7',
      );
      net.r1.run(
        `${net.ip} rule add fwmark 7 table 7`,
        `${net.ip} route add blackhole default table 7`,
      );
    },
  },
  'the server has no route back': {
    at: 'server reply route',
    plant: (net) => net.server.run(`${net.ip} route del default`),
  },
  'forwarding is off': {
    at: 'r2 request forwarding',
    cites: /forwarding = 0/,
    plant: (net) =>
      net.r2.run('sysctl -qw net.ipv4.conf.to-r1.forwarding=0 net.ipv6.conf.all.forwarding=0'),
  },
  'strict rp_filter meets a reply on the spare link': {
    needs: { family: 4, masquerades: false },
    at: 'r1 reply rp-filter',
    cites: /spare.rp_filter = 1/,
    plant: (net) => roundBySpare(net) + net.r1.run('sysctl -qw net.ipv4.conf.spare.rp_filter=1'),
  },
  'a reverse-path rule meets a reply on the spare link': {
    needs: { masquerades: false, forwardsPort: false },
    at: 'r1 reply filter',
    cites: /rpfilter|fib saddr/,
    plant: (net) =>
      roundBySpare(net) +
      net.rule(
        net.r1,
        'raw',
        'prerouting',
        '-p tcp -m rpfilter --invert -j DROP',
        'meta l4proto tcp fib saddr . iif oif missing drop',
      ),
  },
  'a link is down at its far end': {
    at: 'r2 request link',
    cites: /to-server.*NO-CARRIER/,
    plant: (net) => net.server.run('ip link set to-r2 down'),
  },
  'a next hop is absent': {
    at: 'r1 request neighbour',
    cites: /99 dev to-r2 +(INCOMPLETE|FAILED)/,
    plant: (net) =>
      net.r1.run(`${net.ip} route add ${net.address(4, 11)} via ${net.address(2, 99)}`),
  },
  'the filter drops neighbour discovery': {
    needs: { family: 6 },
    at: 'server request neighbour',
    cites: /DROP|drop/,
    plant: (net) =>
      net.rule(net.server, 'filter', 'input', '-p icmpv6 -j DROP', 'meta l4proto icmpv6 drop'),
  },
  'a listener is bound to another address': {
    at: 'server request socket',
    cites: /LISTEN.*:443/,
    binds: (net) => ({ 443: net.address(4, 10) }),
  },
  'large packets do not fit, and the error is dropped': {
    at: 'r1 request mtu',
    cites: /DROP|drop/,
    plant(net) {
      net.r1.run('ip link set to-r2 mtu 1300');
      net.r2.run('ip link set to-r1 mtu 1300');
      const [iptables, nft] =
        net.family === 4
          ? ['icmp --icmp-type 3/4', 'icmp type 3 icmp code 4']
          : ['icmpv6 --icmpv6-type 2', 'icmpv6 type 2'];
      net.rule(net.r1, 'filter', 'output', `-p ${iptables} -j DROP`, `${nft} drop`);
    },
  },
  'look-alike: large packets do not fit, and their senders are told': {
    plant: (net) =>
      net.r1.run('ip link set to-r2 mtu 1300') + net.r2.run('ip link set to-r1 mtu 1300'),
  },
  'look-alike: replies take the spare link': { needs: { masquerades: false }, plant: roundBySpare },
  "the client's TTL is too low": {
    at: 'r2 request route',
    cites: /(ip_default_ttl|hop_limit) = 2/,
    plant: (net) =>
      net.client.run('sysctl -qw net.ipv4.ip_default_ttl=2 net.ipv6.conf.to-r1.hop_limit=2'),
  },
  "a rule lowers the reply's TTL": {
    at: 'r1 reply route',
    cites: /(ttl|hl|hoplimit).set 2/,
    plant: (net) => setTtl(net, 'prerouting', 2),
  },
  'look-alike: a rule lowers it after the router has taken its share': {
    plant: (net) => setTtl(net, 'postrouting', 2),
  },
  'an IPsec policy blocks one port': {
    at: 'r2 request filter',
    cites: /dport 443/,
    plant: (net) =>
      net.r2.run(
        `ip xfrm policy add dst ${net.prefix(4)} proto tcp dport 443 dir out action block`,
      ),
  },
  'a queue has no reader': {
    needs: { syntax: 'iptables' },
    at: 'r1 request filter',
    cites: /NFQUEUE/,
    plant: (net) =>
      net.rule(net.r1, 'filter', 'forward', '-p tcp --dport 443 -j NFQUEUE --queue-num 3'),
  },
  'look-alike: a queue with no reader is bypassed': {
    needs: { syntax: 'iptables' },
    plant: (net) => net.rule(net.r1, 'filter', 'forward', '-j NFQUEUE --queue-bypass'),
  },
  'requests are masqueraded in a zone that their replies do not get': {
    needs: { masquerades: true },
    at: 'r1 reply conntrack',
    cites: /zone (set )?5/,
    plant: (net) =>
      net.rule(
        net.r1,
        'raw',
        'prerouting',
        '-i to-client -j CT --zone 5',
        'iifname "to-client" ct zone set 5',
      ),
  },
  'look-alike: that zone is of the original direction only': {
    needs: { masquerades: true },
    plant: (net) =>
      net.rule(
        net.r1,
        'raw',
        'prerouting',
        '-i to-client -j CT --zone-orig 5',
        'iifname "to-client" ct original zone set 5',
      ),
  },
  'look-alike: notrack comes after conntrack': {
    needs: { syntax: 'nft', isStateful: true },
    plant: (net) => net.rule(net.r2, 'mangle', 'prerouting', '', 'tcp sport 443 notrack'),
  },
  'a marked reply is routed back to the server': {
    at: 'r2 reply route',
    cites: /^default .*table 7/,
    plant(net) {
      net.rule(
        net.r2,
        'mangle',
        'prerouting',
        '-p tcp --sport 443 -j MARK --set-mark 7',
        'tcp sport 443 meta mark set 7',
      );
      net.r2.run(
        `${net.ip} rule add fwmark 7 table 7`,
        `${net.ip} route add default via ${net.address(4, 10)} table 7`,
      );
      net.server.run('sysctl -qw net.ipv4.ip_forward=0 net.ipv6.conf.all.forwarding=0');
    },
  },
  'the routes lead in a circle': {
    needs: { isStateful: false, masquerades: false },
    at: /^r[12] request route/,
    cites: / via /,
    plant: (net) =>
      net.r2.run(`${net.ip} route add ${net.address(4, 11)} via ${net.address(2, 1)}`),
  },
  "a tunnel's outer packet is dropped": {
    needs: { family: 4, masquerades: false, forwardsPort: false },
    at: 'r2 request filter',
    cites: /4789/,
    plant(net) {
      for (const [host, own, other] of [
        [net.r1, 1, 2],
        [net.r2, 2, 1],
      ]) {
        host.run(
          `ip link add vx type vxlan id 5 dstport 4789 local ${net.address(2, own)} remote ${net.address(2, other)}`,
          `ip addr add ${net.prefix(5, own)} dev vx`,
          'ip link set vx up',
        );
      }
      net.r1.run(`ip route add ${net.address(4, 11)} via ${net.address(5, 2)}`);
      net.rule(net.r2, 'filter', 'input', '-p udp --dport 4789 -j DROP', 'udp dport 4789 drop');
    },
  },
};

describe.skipIf(!HAS_REAL_TABLE)('in a random network on a real kernel', () => {
  const { seed } = fc.readConfigureGlobal();
  const cases = Object.entries(FAULTS).map(([name, fault], index) => ({
    name,
    fault,
    seed: seed + index,
  }));

  test.concurrent.for(cases)('$name', async ({ fault, seed }, { expect, onTestFinished }) => {
    const net = randomNetwork(seed, fault.needs, onTestFinished);
    await net.serve(fault.binds?.(net));
    fault.plant?.(net);
    const probes = await net.probe();
    const files = net.collect('now');
    const folder = scratch(files, onTestFinished);
    const { traces, problems } = await trace(folder, { flow: probes.map(({ flow }) => flow) });

    const story = [
      JSON.stringify(net.shape),
      ...traces.map(({ flow, message }) => `${flow}: ${message}`),
    ].join('\n');
    const lineOf = ({ file, line }) => files[file.slice(folder.length + 1)].split('\n')[line - 1];
    expect(problems).toEqual([]);
    expect(
      probes.some(({ works }) => !works),
      story,
    ).toBe(fault.at !== undefined);
    expect(
      traces.map(({ verdict }) => verdict),
      story,
    ).toEqual(probes.map(({ works }) => (works ? 'passes' : 'stops')));
    for (const { stop } of traces.filter((each) => each.stop)) {
      expect(`${stop.node} ${stop.direction} ${stop.step}`, story).toMatch(fault.at);
      if (fault.cites) expect(lineOf(stop.lines[0]), story).toMatch(fault.cites);
    }
  });
});
