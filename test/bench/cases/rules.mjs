// A million entries against the rules of 2,000 Services, and a listing of 50,000 rules.
import fs from 'node:fs';

const BACKENDS = 4;
const CLIENTS = 100;
const LINES_AT_ONCE = 10_000;

const dotted = (first, number) => `${first}.${(number >> 8) & 255}.${number & 255}`;
const serviceAddress = (service) => dotted('10.96', service + 1);
const backendAddress = (service, backend) => dotted('10.245', service * BACKENDS + backend);
const clientAddress = (client) => dotted('10.244', client + 2);
const portOf = (service) => [80, 443, 5432, 8000 + (service % 500)][service % 4];
const range = (count) => [...Array(count).keys()];

/** As kube-proxy writes them: 14 rules for each Service. */
function iptablesRules(services) {
  const comment = (service) => `-m comment --comment "shop/service-${service}:port"`;
  const dialled = (service) =>
    `-d ${serviceAddress(service)}/32 -p tcp ${comment(service)} -m tcp --dport ${portOf(service)}`;
  const endpointRules = (service, backend) => {
    const chain = `KUBE-SEP-${service}X${backend}`;
    const address = backendAddress(service, backend);
    const chance = `-m statistic --mode random --probability ${(1 / (BACKENDS - backend)).toFixed(11)} `;
    return [
      `-A KUBE-SVC-${service} ${comment(service)} ${backend < BACKENDS - 1 ? chance : ''}-j ${chain}`,
      `-A ${chain} -s ${address}/32 ${comment(service)} -j KUBE-MARK-MASQ`,
      `-A ${chain} -p tcp ${comment(service)} -m tcp -j DNAT --to-destination ${address}:8080`,
    ];
  };
  const chains = range(services).flatMap((service) => [
    `KUBE-SVC-${service}`,
    ...range(BACKENDS).map((backend) => `KUBE-SEP-${service}X${backend}`),
  ]);
  return [
    '*nat',
    ...['PREROUTING', 'INPUT', 'OUTPUT', 'POSTROUTING'].map((chain) => `:${chain} ACCEPT [0:0]`),
    ...['KUBE-SERVICES', 'KUBE-MARK-MASQ', ...chains].map((chain) => `:${chain} - [0:0]`),
    '-A PREROUTING -j KUBE-SERVICES',
    '-A OUTPUT -j KUBE-SERVICES',
    '-A POSTROUTING -m mark --mark 0x4000/0x4000 -j MASQUERADE --random-fully',
    '-A POSTROUTING -s 10.244.0.0/15 ! -d 10.244.0.0/15 -j MASQUERADE --random-fully',
    '-A KUBE-MARK-MASQ -j MARK --set-xmark 0x4000/0x4000',
    ...range(services).map(
      (service) => `-A KUBE-SERVICES ${dialled(service)} -j KUBE-SVC-${service}`,
    ),
    ...range(services).flatMap((service) => [
      `-A KUBE-SVC-${service} ! -s 10.244.0.0/15 ${dialled(service)} -j KUBE-MARK-MASQ`,
      ...range(BACKENDS).flatMap((backend) => endpointRules(service, backend)),
    ]),
    'COMMIT\n',
  ].join('\n');
}

/** 10 rules for each Service. */
function nftRules(services) {
  const chain = (name, ...rules) =>
    `\tchain ${name} {\n${rules.map((rule) => `\t\t${rule}\n`).join('')}\t}\n`;
  const elements = range(services).map(
    (service) => `${serviceAddress(service)} . tcp . ${portOf(service)} : goto service-${service}`,
  );
  const serviceChains = (service) => {
    const choices = range(BACKENDS).map(
      (backend) => `${backend} : goto endpoint-${service}-${backend}`,
    );
    const endpoints = range(BACKENDS).map((backend) => {
      const address = backendAddress(service, backend);
      return chain(
        `endpoint-${service}-${backend}`,
        `ip saddr ${address} jump mark-for-masquerade`,
        `meta l4proto tcp dnat to ${address}:8080`,
      );
    });
    const marking = `ip daddr ${serviceAddress(service)} ip saddr != 10.244.0.0/15 jump mark-for-masquerade`;
    return [
      ...endpoints,
      chain(
        `service-${service}`,
        marking,
        `numgen random mod ${BACKENDS} vmap { ${choices.join(', ')} }`,
      ),
    ];
  };
  return [
    'table ip kube-proxy {\n\tmap service-ips {\n\t\ttype ipv4_addr . inet_proto . inet_service : verdict\n',
    `\t\telements = { ${elements.join(',\n\t\t\t     ')} }\n\t}\n`,
    chain(
      'prerouting',
      'type nat hook prerouting priority dstnat; policy accept;',
      'ip daddr . meta l4proto . th dport vmap @service-ips',
    ),
    chain(
      'postrouting',
      'type nat hook postrouting priority srcnat; policy accept;',
      'meta mark & 0x00004000 != 0x00000000 masquerade fully-random',
      'ip saddr 10.244.0.0/15 ip daddr != 10.244.0.0/15 masquerade fully-random',
    ),
    chain('mark-for-masquerade', 'meta mark set meta mark | 0x00004000'),
    ...range(services).flatMap(serviceChains),
    '}\n',
  ].join('');
}

const NETWORK = `$ ip -br addr
eth0 UP 192.168.10.11/24
cni0 UP 10.244.0.1/24
$ ip route
default via 192.168.10.1 dev eth0
10.244.0.0/24 dev cni0 proto kernel scope link src 10.244.0.1
10.245.0.0/16 via 192.168.10.12 dev eth0
192.168.10.0/24 dev eth0 proto kernel scope link src 192.168.10.11
`;

/** Four in five go to a Service. The rest are masqueraded, each to another server. */
function entry(row, services) {
  const mixed = Math.imul(row, 0x9e3779b1) >>> 8;
  const client = clientAddress(row % CLIENTS);
  const port = 1024 + (Math.floor(row / CLIENTS) % 60000);
  const service = mixed % services;
  const server = dotted(`23.${(row >> 16) & 255}`, row);
  const [dialled, dport, backend, backendPort, seen] =
    mixed % 4999 < 4000
      ? [
          serviceAddress(service),
          portOf(service),
          backendAddress(service, (mixed >> 12) % BACKENDS),
          8080,
          client,
        ]
      : [server, 443, server, 443, '192.168.10.11'];
  const original = `src=${client} dst=${dialled} sport=${port} dport=${dport}`;
  const reply = `src=${backend} dst=${seen} sport=${backendPort} dport=${port}`;
  return `tcp      6 86390 ESTABLISHED ${original} ${reply} [ASSURED] mark=0 use=1\n`;
}

function writeDump(file, rows, services) {
  fs.writeFileSync(file, '');
  for (let start = 0; start < rows; start += LINES_AT_ONCE) {
    const lines = range(Math.min(LINES_AT_ONCE, rows - start)).map((at) =>
      entry(start + at, services),
    );
    fs.appendFileSync(file, lines.join(''));
  }
}

export default function ({ rows, at, lens, measure, goal }) {
  const written = (name, text) => {
    fs.writeFileSync(at(name), text);
    return at(name);
  };
  const dump = at('conntrack.txt');
  writeDump(dump, rows, 2000);
  const network = ['--context', written('network.txt', NETWORK)];
  const one = written('one.txt', entry(0, 2000));
  // The filter lists nothing, so the time is that of judging every entry and not of printing it.
  const judging = (rules) =>
    lens(
      `${rows} agree`,
      'explain',
      dump,
      '--context',
      rules,
      ...network,
      '--filter',
      'rules == differs',
    );
  const analyzing = (rules) => lens('', 'analyze', dump, '--context', rules, ...network);
  const reading = (rules) => lens('1 agree', 'explain', one, '--context', rules, ...network);
  const iptables = written('iptables.txt', iptablesRules(2000));
  const nft = written('nft.txt', nftRules(2000));
  const { plain, ...against } = measure(
    {
      plain: lens('', 'analyze', dump),
      'analyze, iptables': analyzing(iptables),
      'analyze, nft': analyzing(nft),
      'explain, iptables': judging(iptables),
      'explain, nft': judging(nft),
    },
    3,
  );
  for (const [name, { seconds, megabytes }] of Object.entries(against)) {
    goal(`${name} of 2,000 Services, times plain analyze`, seconds / plain.seconds, 5);
    goal(`${name} of 2,000 Services, MB`, megabytes, 700);
  }
  const read = measure(
    {
      '50,000 iptables rules': reading(
        written('iptables-large.txt', iptablesRules(Math.ceil(50_000 / 14))),
      ),
      '50,000 nft rules': reading(written('nft-large.txt', nftRules(5000))),
    },
    3,
  );
  for (const [name, { seconds }] of Object.entries(read)) goal(`${name}, seconds`, seconds, 4);
}
