// Kubernetes objects, as kubectl prints them. Names are "namespace/name".

function metadataOf(qualified, more) {
  const [namespace, name] = qualified.split('/');
  return { name, namespace, ...more };
}

export const service = (
  name,
  clusterIP,
  { port = 5432, protocol = 'UDP', metadata, ...spec } = {},
) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: metadataOf(name, metadata),
  spec: { clusterIP, ports: [{ port, protocol }], ...spec },
});

/** An endpoint is an address, or its fields with an `address`. */
export const slice = (name, endpoints, { port = 5432, protocol = 'UDP', family = 4 } = {}) => ({
  addressType: `IPv${family}`,
  apiVersion: 'discovery.k8s.io/v1',
  endpoints: endpoints.map((each) => {
    const { address = each, ...fields } = typeof each === 'string' ? {} : each;
    return { addresses: [address], conditions: { ready: true }, ...fields };
  }),
  kind: 'EndpointSlice',
  metadata: metadataOf(`${name}-v${family}`, {
    labels: { 'kubernetes.io/service-name': name.split('/')[1] },
  }),
  ports: [{ name: '', port, protocol }],
});

export const endpoints = (name, addresses, { port = 5432, protocol = 'UDP' } = {}) => ({
  apiVersion: 'v1',
  kind: 'Endpoints',
  metadata: metadataOf(name),
  subsets: [{ addresses: addresses.map((ip) => ({ ip })), ports: [{ port, protocol }] }],
});

export const pod = (name, podIP, { phase = 'Running', ...metadata } = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: metadataOf(name, metadata),
  status: { phase, podIP },
});

export const TERMINATING = { deletionTimestamp: '2026-03-04T10:00:20Z' };

export const json = (object) => `${JSON.stringify(object, null, 4)}\n`;
export const listOf = (...items) => json({ apiVersion: 'v1', items, kind: 'List' });

/** `-o kyaml`: brackets share lines, and a string of several lines is folded. */
export function kyaml(value, margin = '') {
  const inner = `${margin}  `;
  if (typeof value === 'string' && value.includes('\n')) {
    const rows = value.split('\n').map((row) => `${inner} ${JSON.stringify(row).slice(1, -1)}`);
    return `"\\\n${rows.join('\\n\\\n')}\\\n${inner}"`;
  }
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0)
    return JSON.stringify(value);
  if (Array.isArray(value)) {
    if (typeof value[0] === 'object')
      return `[${value.map((each) => kyaml(each, margin)).join(', ')}]`;
    return `[\n${value.map((each) => `${inner}${kyaml(each, inner)},\n`).join('')}${margin}]`;
  }
  const keyText = (key) => (/^\w[\w./-]*$/.test(key) ? key : JSON.stringify(key));
  const fields = Object.entries(value).map(
    ([key, each]) => `${inner}${keyText(key)}: ${kyaml(each, inner)},\n`,
  );
  return `{\n${fields.join('')}${margin}}`;
}

/** `kubectl describe` of shop/db. Fields are `key: value`, with any indentation. */
export const described = (...fields) =>
  ['Name:         db', 'Namespace:    shop', ...fields, 'Events:       <none>', '', ''].join('\n');

/** At 10.96.0.5:5432. */
export const describedService = (backends, ...more) =>
  described(
    'Selector:     app=db',
    'Type:         ClusterIP',
    'IP:           10.96.0.5',
    'Port:         <unset>  5432/TCP',
    `Endpoints:    ${backends.map((address) => `${address}:5432`).join()}`,
    ...more,
  );
