import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { described, describedService, kyaml, pod as podAt } from '../../../support/cluster.mjs';
import { readMixed, withoutPlaces } from '../../../support/context.mjs';
import { fixture } from '../../../support/files.mjs';

const objects = (form) => fixture(`context/objects.${form}`);
const namesOf = (text) => readMixed(text).names;
const backendsOf = (names, service) => names.backendsOf(service).list.map(({ address }) => address);

describe.each(['json', 'yaml', 'txt'])('a real cluster as %s', (form) => {
  const { names, problems } = readMixed(objects(form));

  test('names pods, nodes and Services', () => {
    expect(
      ['10.244.2.225', '192.168.10.11', '10.96.238.200'].map((each) => names.nameOf(each)),
    ).toEqual(['shop/db-zdwdg', 'node-a', 'shop/db']);
    expect(names.holderOf('10.244.2.225').node).toBe('node-b');
    expect(names.serviceAtNodePort(6, 30594).service.name).toBe('shop/web');
    expect(backendsOf(names, 'shop/db')).toEqual(['10.244.1.114', '10.244.2.225']);
    expect(problems).toEqual([]);
  });

  test('points at the line of each address', () => {
    const lines = objects(form).split('\n');
    const places = [
      ...names.all,
      ...names.backendsOf('shop/db').list.map((each) => [each.address, each]),
    ];
    for (const [address, { location }] of places)
      expect(lines[location.line - 1]).toContain(address);
  });
});

test('only JSON and YAML tell a terminating backend', () => {
  const terminating = (form) => namesOf(objects(form)).backendsAt('10.244.1.143')[0].terminating;
  expect(['json', 'yaml', 'txt'].map(terminating)).toEqual([true, true, undefined]);
});

test('any pods give the same in YAML, however it is laid out, as in JSON', () => {
  const name = fc.oneof(
    fc.stringMatching(/^[a-z\d][a-z\d.-]{0,8}$/),
    fc.constantFrom('true', 'null', '1e3', '0x1f'),
  );
  const noise = fc.dictionary(
    fc.constantFrom('name', 'podIP', 'kind', 'a b'),
    fc.constantFrom('x\n- name: y\n', '10.9.9.9', "it's", 'a: b '.repeat(30)),
  );
  const pod = fc.record({
    kind: fc.constant('Pod'),
    metadata: fc.record({ annotations: noise, name, namespace: name }),
    spec: fc.record({
      containers: fc.array(
        fc.record({
          env: fc.array(noise),
          ports: fc.constant([{ containerPort: 80, hostPort: 8080 }]),
        }),
        { maxLength: 2 },
      ),
      hostNetwork: fc.boolean(),
      nodeName: name,
    }),
    status: fc.record({ podIP: fc.oneof(fc.ipV4(), fc.ipV6()) }),
  });
  const layout = fc.record({
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    aliasDuplicateObjects: fc.constant(false),
  });
  fc.assert(
    fc.property(fc.array(pod, { minLength: 1, maxLength: 4 }), layout, (items, options) => {
      const list = { apiVersion: 'v1', items, kind: 'List' };
      const { holders } = namesOf(stringify(list, options));
      expect(holders.length).toBeGreaterThan(0);
      expect(withoutPlaces(holders)).toEqual(withoutPlaces(namesOf(JSON.stringify(list)).holders));
    }),
  );
});

describe('a listing that is not whole', () => {
  const upTo = (form, mark) => objects(form).slice(0, objects(form).lastIndexOf(mark));

  test('as JSON is not believed at all', () => {
    expect(readMixed(upTo('json', '"ports"'))).toMatchObject({
      pieces: [],
      problems: [expect.stringContaining('cut short')],
    });
  });

  test('as a table that is cut within an address loses that row, and says so', () => {
    const { names, problems } = readMixed(upTo('txt', '37   '));
    expect(names.backendsOf('voice/sip')).toBeUndefined();
    expect(problems).toEqual([expect.stringContaining('Not read as a row')]);
  });

  test('as YAML may lack slices, and says so', () => {
    const { names, problems } = readMixed(upTo('yaml', '- addressType'));
    expect(names.backendsOf('shop/db').abridged).toBe(true);
    expect(problems).toEqual([expect.stringContaining('cut short')]);
  });

  test.each([
    'NAME ENDPOINTS AGE\ndb 10.0.0.1:5432,10.0.0.2:5432,10.0.0.3:5432 + 2 more... 9d\n',
    'NAME ADDRESSTYPE PORTS ENDPOINTS AGE\ndb-x7k2p IPv4 5432 10.0.0.1,10.0.0.2,10.0.0.3 + 2 more... 9d\n',
    '$ kubectl get endpointslices | grep 10.0.0.1\ndb-x7k2p   IPv4   5432   10.0.0.1   9d\n',
  ])('as a table is abridged: %j', (text) => {
    expect(namesOf(text).backendsOf('db').abridged).toBe(true);
  });
});

describe('tables', () => {
  test('read the same with their spaces collapsed', () => {
    const collapsed = readMixed(objects('txt').replace(/ +/g, ' '));
    expect(collapsed.pieces).toEqual(readMixed(objects('txt')).pieces);
  });

  test('need no header, and take the namespace from the command', () => {
    const names = namesOf(`$ kubectl -n shop get pods,svc -o wide | grep web
web-1   1/1   Running   3 (2d ago)   9d   10.244.1.5   node-a   <none>   <none>
web   LoadBalancer   10.96.0.7   198.51.100.8,lb.example   80:30080/TCP,53:30053/UDP   9d   app=web
`);
    expect(names.nameOf('10.244.1.5')).toBe('shop/web-1');
    expect(names.serviceAt(17, '198.51.100.8', 53).port.nodePort).toBe(30053);
  });

  test('give IPv6 backends, and a Service with none', () => {
    const names = namesOf(
      'NAME   ENDPOINTS   AGE\ndns   [fd00::5]:53,[fd00::5]:9153   9d\nold   <none>   9d\n',
    );
    expect(names.backendsOf('dns').list).toMatchObject([
      { address: 'fd00::5', ports: [{ port: 53 }, { port: 9153 }] },
    ]);
    expect(names.backendsOf('old')).toMatchObject({ list: [], abridged: false });
  });

  test('give the backends of a headless Service that has no ports', () => {
    expect(backendsOf(namesOf('NAME   ENDPOINTS   AGE\ndb   10.0.0.5   9d\n'), 'db')).toEqual([
      '10.0.0.5',
    ]);
  });

  test('of pods with no addresses say how to get them', () => {
    const { problems } = readMixed(
      'NAME   READY   STATUS   RESTARTS   AGE\nweb-1   1/1   Running   0   9d\n',
    );
    expect(problems).toEqual([expect.stringContaining('-o wide')]);
  });
});

test('YAML documents follow each other, and a malformed object is named', () => {
  const service = (name, port) =>
    `apiVersion: v1\nkind: Service\nmetadata: {name: ${name}}\nspec:\n  ports:\n  - port: ${port}\n`;
  const { names, problems } = readMixed(
    `${service('a', 80)}---\n${service('b', 'http')}${service('c', 80)}`,
  );
  expect(names.services.map(({ name }) => name)).toEqual(['a', 'c']);
  expect(problems).toEqual(['8: Not read: this Service has no valid spec.ports.0.port.']);
});

test('kubectl describe gives a Service with its backends', () => {
  const names = namesOf(`Name:              web
Namespace:         shop
Labels:            app=web
                   tier=front
Selector:          app=web
Type:              NodePort
IP:                10.96.0.7
Port:              http  80/TCP
TargetPort:        8080/TCP
NodePort:          http  30080/TCP
Endpoints:         10.244.1.5:8080,10.244.2.5:8080
Events:            <none>
`);
  expect(names.serviceAt(6, '10.96.0.7', 80).port.nodePort).toBe(30080);
  expect(backendsOf(names, 'shop/web')).toEqual(['10.244.1.5', '10.244.2.5']);
});

describe('kubectl describe', () => {
  test.each([
    ['a Deployment', 'Selector:  app=db', 'Pod Template:', '   Port:  5432/TCP'],
    ['a Secret', 'Type:  Opaque'],
  ])('of %s leaves the Service of that name alone', (_, ...fields) => {
    const names = namesOf(describedService(['10.2.0.1']) + described(...fields));
    expect(names.serviceAt(6, '10.96.0.5', 5432).service.name).toBe('shop/db');
  });

  test("gives only those of a balancer's addresses that nodes translate", () => {
    const text = describedService([], 'LoadBalancer Ingress:  192.0.2.1 (Proxy), 192.0.2.2 (VIP)');
    expect(namesOf(text).services[0].externalAddresses).toEqual(['192.0.2.2']);
  });

  const PORTS = ['  Name     Port  Protocol', '  ----     ----  --------', '  <unset>  53    UDP'];
  const ports = [{ protocol: 17, port: 53 }];

  test('gives Endpoints with their ports and readiness', () => {
    const subset = [
      '  Addresses:  10.2.0.1',
      '  NotReadyAddresses:  10.2.0.2',
      '  Ports:',
      ...PORTS,
    ];
    expect(namesOf(described('Subsets:', ...subset)).backendsOf('shop/db')).toMatchObject({
      abridged: false,
      list: [
        { address: '10.2.0.1', ready: true, ports },
        { address: '10.2.0.2', ready: false, ports },
      ],
    });
    expect(namesOf(described('Subsets:', '...', ...subset)).backendLists[0].abridged).toBe(true);
  });

  test('gives a slice with its Service and pods', () => {
    const text = described(
      'Labels:       app=dns',
      '              kubernetes.io/service-name=dns',
      'AddressType:  IPv4',
      'Ports:',
      ...PORTS,
      'Endpoints:',
      '  - Addresses:  10.2.0.1',
      '    Conditions:',
      '      Ready:    false',
      '    TargetRef:  Pod/dns-1',
    );
    expect(namesOf(text).backendsOf('shop/dns', 4).list).toMatchObject([
      { address: '10.2.0.1', ready: false, pod: 'shop/dns-1', ports },
    ]);
  });

  test('names pods and nodes', () => {
    const podWith = (address) =>
      described('Node:  node-a/10.0.0.5', 'Status:  Running', `IP:  ${address}`);
    const node = 'Name:   node-b\nRoles:  <none>\nAddresses:\n  InternalIP:  10.0.0.6\n';
    const names = namesOf(podWith('10.2.0.1') + podWith('10.0.0.5') + node);
    expect(['10.2.0.1', '10.0.0.5', '10.0.0.6'].map((each) => names.nameOf(each))).toEqual([
      'shop/db',
      'node-a',
      'node-b',
    ]);
  });
});

describe('a table of pods', () => {
  const nameIn = (...rows) => {
    const cells = rows.map((row, at) => `pod-${at} ${row} 0 9d 10.2.0.1 node-a\n`);
    return namesOf(`NAME READY STATUS RESTARTS AGE IP NODE\n${cells.join('')}`).nameOf('10.2.0.1');
  };

  test.each([
    'Error',
    'OOMKilled',
    'Init:Error',
    'ContainerStatusUnknown',
    'OutOfcpu',
    'ExitCode:3',
  ])('gives the address of a pod that ended in %s to the one that runs', (status) => {
    expect(nameIn('1/1 Running', `0/1 ${status}`)).toBe('pod-0');
    expect(nameIn(`0/1 ${status}`, '1/1 Running')).toBe('pod-1');
  });

  test('gives an address that running pods share to their node', () => {
    expect(nameIn('1/1 Running', '0/1 CrashLoopBackOff')).toBe('node-a');
  });
});

test('a row of slices that is cut leaves the other Services whole', () => {
  const rows = [
    'db-a   IPv4   80   10.0.0.1   9d',
    'web-a   IPv4   80   10.0.0.2   9d',
    'web-b   IPv4   80   10.0',
  ];
  const names = namesOf(`NAME   ADDRESSTYPE   PORTS   ENDPOINTS   AGE\n${rows.join('\n')}\n`);
  expect(['db', 'web'].map((name) => names.backendsOf(name).abridged)).toEqual([false, true]);
});

test("one page of the API's list may lack slices", () => {
  const page = { ...JSON.parse(objects('json')), metadata: { continue: 'eyJ2' } };
  expect(namesOf(JSON.stringify(page)).backendsOf('shop/db').abridged).toBe(true);
});

test('KYAML gives what JSON does, whatever its strings hold', () => {
  const list = JSON.parse(objects('json'));
  const expected = withoutPlaces(readMixed(objects('json')).pieces);
  const note = fc.string({ unit: fc.constantFrom(...'{}[]",:#\\ a\n') });
  fc.assert(
    fc.property(note, (text) => {
      list.items[0].metadata.annotations = { 'example.org/note': text };
      const { pieces, problems } = readMixed(`---\n${kyaml(list)}\n`);
      expect([withoutPlaces(pieces), problems]).toEqual([expected, []]);
    }),
    { numRuns: 15 },
  );
});

test(
  'JSON on one line may be longer than a line of a dump, and what follows it may not',
  { tags: 'large' },
  () => {
    const long = 'x'.repeat(3 * 2 ** 20);
    const items = [podAt('shop/db-1', '10.2.0.1', { annotations: { long } })];
    const text = `${JSON.stringify({ apiVersion: 'v1', items, kind: 'List' })}\n`;
    expect(namesOf(text).nameOf('10.2.0.1')).toBe('shop/db-1');
    expect(() => namesOf(`${text}${long}\n`)).toThrow('line 2 is longer than the limit of 1 MiB');
    expect(() => namesOf(`{"items":["${long.repeat(22)}`)).toThrow('the limit of 64 MiB');
  },
);

test('docker inspect gives containers, and the members of networks', () => {
  const NetworkSettings = {
    IPAddress: '',
    Networks: { app: { IPAddress: '172.18.0.4' } },
  };
  const network = {
    Name: 'app',
    Containers: { '9c': { Name: 'cache', IPv4Address: '172.18.0.5/16', IPv6Address: '' } },
  };
  const names = namesOf(
    JSON.stringify([{ Id: '3f', Name: '/radius', NetworkSettings }, network], null, 4),
  );
  expect(names.nameOf('172.18.0.4')).toBe('radius');
  expect(names.nameOf('172.18.0.5')).toBe('cache');
});

test('a hosts file names all but the addresses that every host has', () => {
  const names = namesOf(
    '# Hosts\n127.0.0.1 localhost\nff02::1 ip6-allnodes\n10.0.0.5\tdb.example db # main\n',
  );
  expect([...names.all].map(([address, { name }]) => [address, name])).toEqual([
    ['10.0.0.5', 'db.example'],
  ]);
});
