// The pods of a large cluster, in each form that kubectl prints.
import fs from 'node:fs';
import { stringify } from 'yaml';

const PODS = 20_000;
const MOST_SECONDS = 4.5;
const ENTRY =
  'udp 17 29 src=10.128.0.0 dst=10.96.0.10 sport=4000 dport=53 src=10.96.0.10 dst=10.128.0.0 sport=53 dport=4000\n';
const SINCE = '2026-03-04T10:00:00Z';

/** As a Deployment with one container makes it: about 110 lines of YAML. */
const POD = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: {
    creationTimestamp: SINCE,
    generateName: 'web-7c9d8f6b5-',
    labels: { app: 'web', 'pod-template-hash': '7c9d8f6b5' },
    name: 'POD_NAME',
    namespace: 'shop',
    ownerReferences: [{ apiVersion: 'apps/v1', controller: true, kind: 'ReplicaSet', name: 'web' }],
    resourceVersion: '134',
    uid: 'df50a698-3bce-499f-885f-07bf3e5bbf0e',
  },
  spec: {
    containers: [
      {
        env: ['A', 'B', 'C', 'D'].map((name) => ({ name, value: 'some value' })),
        image: 'registry.example/shop/web:1.2.3',
        imagePullPolicy: 'IfNotPresent',
        name: 'web',
        ports: [{ containerPort: 8080, name: 'http', protocol: 'TCP' }],
        readinessProbe: { failureThreshold: 3, httpGet: { path: '/ready', port: 8080 } },
        resources: { limits: { memory: '256Mi' }, requests: { cpu: '100m', memory: '128Mi' } },
        terminationMessagePath: '/dev/termination-log',
        volumeMounts: [{ mountPath: '/var/run/secrets', name: 'kube-api-access', readOnly: true }],
      },
    ],
    dnsPolicy: 'ClusterFirst',
    nodeName: 'node-17',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    serviceAccountName: 'default',
    tolerations: ['not-ready', 'unreachable'].map((key) => ({
      effect: 'NoExecute',
      key: `node.kubernetes.io/${key}`,
      operator: 'Exists',
      tolerationSeconds: 300,
    })),
    volumes: [{ name: 'kube-api-access', projected: { sources: [{ configMap: { name: 'ca' } }] } }],
  },
  status: {
    conditions: ['Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map((type) => ({
      lastProbeTime: null,
      lastTransitionTime: SINCE,
      status: 'True',
      type,
    })),
    containerStatuses: [
      {
        containerID: `containerd://${'3f'.repeat(32)}`,
        imageID: `registry.example/shop/web@sha256:${'c4'.repeat(32)}`,
        name: 'web',
        ready: true,
        restartCount: 0,
        state: { running: { startedAt: SINCE } },
      },
    ],
    hostIP: '192.168.0.17',
    phase: 'Running',
    podIP: 'POD_ADDRESS',
    podIPs: [{ ip: 'POD_ADDRESS' }],
    qosClass: 'Burstable',
    startTime: SINCE,
  },
};

function eachPod(template) {
  return Array.from({ length: PODS }, (_, index) =>
    template
      .replace('POD_NAME', `web-${index}`)
      .replaceAll('POD_ADDRESS', `10.128.${index >> 8}.${index & 255}`),
  );
}

const FORMS = {
  json() {
    const items = eachPod(JSON.stringify(POD, null, 4).replaceAll(/^/gm, ' '.repeat(8))).join(
      ',\n',
    );
    return `{\n    "apiVersion": "v1",\n    "items": [\n${items}\n    ],\n    "kind": "List"\n}\n`;
  },
  yaml() {
    const items = eachPod(stringify([POD], { indentSeq: false })).join('');
    return `apiVersion: v1\nitems:\n${items}kind: List\n`;
  },
  table() {
    const rows = eachPod('shop   POD_NAME   1/1   Running   0   9d   POD_ADDRESS   node-17\n');
    return `NAMESPACE   NAME   READY   STATUS   RESTARTS   AGE   IP   NODE\n${rows.join('')}`;
  },
};

export default function ({ at, lens, measure, goal }) {
  fs.writeFileSync(at('dump.txt'), ENTRY);
  const jobs = Object.entries(FORMS).map(([form, print]) => {
    fs.writeFileSync(at(form), print());
    const job = lens('shop/web-0', 'explain', at('dump.txt'), '--context', at(form));
    return [`${PODS} pods as ${form}`, job];
  });
  for (const [name, { seconds }] of Object.entries(measure(Object.fromEntries(jobs), 3)))
    goal(`${name}, seconds`, seconds, MOST_SECONDS);
}
