// The same comparison on tables that are printed or saved in other ways.
const FORMS = {
  'OVS form': { options: { form: 'ovs' }, most: 1.5 },
  CRLF: { options: { form: 'crlf' }, most: 1.75 },
  'syslog prefix': { options: { form: 'syslog' }, most: 2 },
  'grep -Hn prefix': { options: { form: 'grep' }, most: 2 },
  'timestamp prefix': { options: { form: 'timestamp' }, most: 2 },
};

export default function ({ plain, dumps, comparing, measure, goal }) {
  const forms = Object.entries(FORMS);
  const jobs = forms.map(([name, { options }]) => [name, comparing(dumps(options.form, options))]);
  const times = measure({
    plain: comparing(plain()),
    ...Object.fromEntries(jobs),
    'all IPv4': comparing(dumps('ipv4', { ipv6Share: 0 })),
    'all IPv6': comparing(dumps('ipv6', { ipv6Share: 1 })),
    'IPv4, a client each': comparing(dumps('own-ipv4', { ipv6Share: 0, ownClients: true })),
    'IPv6, a client each': comparing(dumps('own-ipv6', { ipv6Share: 1, ownClients: true })),
  });
  const ratio = (name, other) => times[name].seconds / times[other].seconds;
  for (const [name, { most }] of forms) goal(`${name}, times plain`, ratio(name, 'plain'), most);
  goal('all IPv6, times all IPv4', ratio('all IPv6', 'all IPv4'), 1.75);
  goal('the same, a client each', ratio('IPv6, a client each', 'IPv4, a client each'), 3);
}
