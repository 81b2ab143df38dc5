// A random small network on a real kernel:  client ── r1 ══ r2 ── server
// The routers share two links, of which the spare one carries nothing until a fault sends it there.
import fc from 'fast-check';
import { hosts, link } from './stage.mjs';

const SHAPES = fc.record({
  family: fc.constantFrom(4, 6),
  syntax: fc.constantFrom('iptables', 'nft'),
  masquerades: fc.boolean(),
  forwardsPort: fc.boolean(),
  isStateful: fc.boolean(),
  /** Tells its addresses from those of other networks. */
  site: fc.integer({ min: 1, max: 99 }),
});

const PORTS = { web: 80, tls: 443, dns: 53, forwarded: 8080 };
/** Long enough for a busy machine, and for one SYN to be sent again. */
const PATIENCE_MS = 2000;

function filesOf({ family, syntax }) {
  const save = family === 4 ? 'iptables-save' : 'ip6tables-save';
  return {
    'iptables-save.txt': undefined,
    [syntax === 'nft' ? 'nft-ruleset.txt' : `${save}.txt`]:
      syntax === 'nft' ? 'nft list ruleset' : `${save} -c`,
    'ip-rule.txt': `ip -${family} rule`,
    'ip-link.txt': 'ip -d link',
    'tc-qdisc.txt': 'tc qdisc',
    'nfnetlink_queue.txt': 'cat /proc/net/netfilter/nfnetlink_queue 2>/dev/null || true',
    'ip-xfrm-policy.txt': 'ip xfrm policy',
    'nstat.txt': 'nstat -as',
    'ss.txt': 'ss -tuanoi',
    'sysctl.txt':
      "sysctl -a -r '^net.(ipv[46].(conf|ip_|icmp|tcp_[sm])|bridge|netfilter.nf_conn)' 2>/dev/null",
  };
}

export class Network {
  constructor(shape, cleanUp) {
    Object.assign(this, shape);
    this.shape = shape;
    [this.client, this.r1, this.r2, this.server] = this.hosts = hosts(
      cleanUp,
      'client',
      'r1',
      'r2',
      'server',
    );
    this.ip = `ip -${this.family}`;
    this.cable();
    this.configure();
  }

  /** On the links 1 (the client's), 2, 3 (the spare one) and 4 (the server's). */
  address(net, host) {
    return this.family === 4
      ? `10.${this.site}.${net}.${host}`
      : `fd00:${this.site}:${net}::${host}`;
  }

  prefix(net, host = 0) {
    return `${this.address(net, host)}/${this.family === 4 ? 24 : 64}`;
  }

  end(address, port) {
    return this.family === 4 ? `${address}:${port}` : `[${address}]:${port}`;
  }

  /** Adds a rule, which is given in both syntaxes. In that of nft, `IP` is `ip` or `ip6`. */
  rule(host, table, hook, iptables, nft, { first = false } = {}) {
    if (this.syntax === 'iptables') {
      const tool = this.family === 4 ? 'iptables' : 'ip6tables';
      return host.run(
        `${tool} -t ${table} -${first ? 'I' : 'A'} ${hook.toUpperCase()} ${iptables}`,
      );
    }
    const priority = {
      raw: -300,
      mangle: -150,
      nat: /^(prerouting|output)$/.test(hook) ? -100 : 100,
      filter: 0,
    }[table];
    const type =
      table === 'nat' ? 'nat' : table === 'mangle' && hook === 'output' ? 'route' : 'filter';
    const family = this.family === 4 ? 'ip' : 'ip6';
    const commands = [
      `add table ${family} t_${table}`,
      `add chain ${family} t_${table} c_${hook} { type ${type} hook ${hook} priority ${priority}; }`,
      `${first ? 'insert' : 'add'} rule ${family} t_${table} c_${hook} ${nft.replaceAll('IP', family)}`,
    ];
    return host.run(`nft '${commands.join('; ')}'`);
  }

  cable() {
    const { client, r1, r2, server, ip } = this;
    const nodad = this.family === 6 ? 'nodad' : '';
    for (const host of this.hosts)
      host.run(
        'sysctl -qw net.ipv6.conf.default.accept_dad=0 net.ipv4.conf.all.rp_filter=0 net.ipv4.conf.default.rp_filter=0',
      );
    link(client, this.prefix(1, 10), r1, this.prefix(1, 1));
    link(r1, this.prefix(2, 1), r2, this.prefix(2, 2));
    link(r2, this.prefix(4, 1), server, this.prefix(4, 10));
    r1.run(`ip link add spare type veth peer name spare netns ${r2.namespace}`);
    const forward = 'sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1';
    const spare = (host) => [
      `ip addr add ${this.prefix(3, host)} dev spare ${nodad}`,
      'ip link set spare up',
    ];
    r1.run(forward, ...spare(1), `${ip} route add ${this.prefix(4)} via ${this.address(2, 2)}`);
    r2.run(forward, ...spare(2), `${ip} route add ${this.prefix(1)} via ${this.address(2, 1)}`);
    client.run(`${ip} route add default via ${this.address(1, 1)}`);
    server.run(
      `ip addr add ${this.prefix(4, 11)} dev to-r2 ${nodad}`,
      `${ip} route add default via ${this.address(4, 1)}`,
    );
  }

  configure() {
    const { r1, r2 } = this;
    const target = this.end(this.address(4, 10), PORTS.web);
    for (const host of this.hosts)
      this.rule(
        host,
        'filter',
        'input',
        '-m conntrack --ctstate ESTABLISHED -j ACCEPT',
        'ct state established accept',
      );
    if (this.masquerades)
      this.rule(r1, 'nat', 'postrouting', '-o to-r2 -j MASQUERADE', 'oifname "to-r2" masquerade');
    if (this.forwardsPort)
      this.rule(
        r2,
        'nat',
        'prerouting',
        `-p tcp --dport ${PORTS.forwarded} -j DNAT --to-destination ${target}`,
        `tcp dport ${PORTS.forwarded} dnat to ${target}`,
      );
    if (!this.isStateful) return;
    this.rule(
      r2,
      'filter',
      'forward',
      '-m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT',
      'ct state established,related accept',
    );
    this.rule(
      r2,
      'filter',
      'forward',
      '-o to-server -m conntrack --ctstate NEW -j ACCEPT',
      'oifname "to-server" ct state new accept',
    );
    this.rule(r2, 'filter', 'forward', '-j DROP', 'counter drop');
  }

  /** `binds` names the one address that a TCP port listens on. */
  async serve(binds = {}) {
    for (const port of [PORTS.web, PORTS.tls])
      await this.server.listen(port, { address: binds[port] });
    for (const host of [10, 11])
      await this.server.listen(PORTS.dns, { protocol: 'udp', address: this.address(4, host) });
  }

  /** Tries real connections. Each sends more than one full packet, and works if it is answered. */
  probe() {
    const targets = [10, 11].flatMap((host) =>
      [
        ['tcp', PORTS.web],
        ['tcp', PORTS.tls],
        ['udp', PORTS.dns],
      ].map(([protocol, port]) => [protocol, this.end(this.address(4, host), port)]),
    );
    if (this.forwardsPort) targets.push(['tcp', this.end(this.address(2, 2), PORTS.forwarded)]);
    const source = this.address(1, 10);
    return Promise.all(
      targets.map(async ([protocol, to]) => {
        const flow = `${protocol} ${source} > ${to}`;
        // With no route, a UDP socket cannot even connect.
        const sockets = await this.client
          .open(1, to, { protocol, sourceAddress: source, bytes: 4000 })
          .catch(() => undefined);
        return { flow, works: (await sockets?.ask(PATIENCE_MS)) === 1 };
      }),
    );
  }

  /** The kernel soon forgets a neighbour that has failed, so they are listed just after a new packet. */
  neighbours() {
    const send = (host) =>
      `bash -c 'echo > /dev/udp/${this.address(4, host)}/${PORTS.dns}' || true`;
    const list = ({ name, namespace }) => `ip -n ${namespace} neigh | sed 's/^/${name} /'`;
    const lines = this.client.run(send(10), send(11), ...this.hosts.map(list)).split('\n');
    return (name) =>
      lines
        .flatMap((line) => (line.startsWith(`${name} `) ? `${line.slice(name.length + 1)}\n` : []))
        .join('');
  }

  collect(moment) {
    const neighboursOf = this.neighbours();
    const filesOfHost = (host) => ({
      ...host.collect(`${host.name}/${moment}`, filesOf(this)),
      [`${host.name}/${moment}/ip-neigh.txt`]: neighboursOf(host.name),
    });
    return Object.assign({}, ...this.hosts.map(filesOfHost));
  }
}

/** `fixed` holds what a fault needs of the shape. */
export function randomNetwork(seed, fixed, cleanUp) {
  const [shape] = fc.sample(SHAPES, { seed, numRuns: 1, unbiased: true });
  return new Network({ ...shape, ...fixed }, cleanUp);
}
