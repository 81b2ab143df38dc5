import path from 'node:path';
import { FIRST_QUERY } from '../../src/protocol/saved-state';
import { panelService } from '../../src/worker/panel-service';
import { line } from './core.mjs';
import { ROOT } from './files.mjs';

export const CLUSTER = path.join(ROOT, 'media', 'sample-cluster');

const SOCKETS = [
  'Netid State Recv-Q Send-Q Local Address:Port Peer Address:Port Process',
  'tcp LISTEN 0 128 0.0.0.0:22 0.0.0.0:*',
  'tcp ESTAB 0 0 10.0.1.2:22 10.0.1.9:50000',
  ...[1, 2, 3].map((n) => `tcp SYN-SENT 0 1 10.0.1.2:4000${n} 10.0.1.7:443 timer:(on,3sec,4)`),
].join('\n');
const RULES = [
  '*filter',
  ':INPUT ACCEPT [0:0]',
  ':FORWARD ACCEPT [0:0]',
  ':OUTPUT ACCEPT [0:0]',
  '[15:900] -A OUTPUT -p tcp -m tcp --dport 443 -j DROP',
  'COMMIT',
].join('\n');
/** A host whose own rule drops three handshakes, so that they have no entry. */
export const BLOCKED_HOST = {
  'conntrack.txt': line({ client: '10.0.1.2:40100', dialled: '10.0.1.8:80' }),
  'ss.txt': `${SOCKETS}\n`,
  'iptables-save.txt': `${RULES}\n`,
  'ip-addr.txt': 'lo UNKNOWN 127.0.0.1/8\neth0 UP 10.0.1.2/24\n',
  'ip-route.txt': '10.0.1.0/24 dev eth0 proto kernel scope link src 10.0.1.2\n',
};

/** Inputs for `openPanel`: texts by name, with no role. */
export const texts = (files, role) =>
  Object.entries(files).map(([name, text]) => ({ source: { name, text }, role }));

export const onDisk = (file) => [{ source: { name: path.basename(file), path: file } }];

/** A panel's worker, in this process. `reopen` changes some of its request. */
export async function openPanel(kind, inputs, more = {}) {
  const api = panelService(() => {});
  let request = { kind, inputs, settings: {}, corrections: {}, unsaved: {}, ...more };
  const panel = {
    api,
    async reopen(change) {
      request = { ...request, ...change };
      panel.overview = (await api.open(request)).overview;
      return panel;
    },
    focus(...keys) {
      panel.overview = api.focus(keys).overview;
    },
    page: (query = {}) => api.page({ ...FIRST_QUERY, ...query }, 0, Infinity),
    report: (choices, query = {}) =>
      api.report({
        anonymize: false,
        listOnly: false,
        ...choices,
        query: { ...FIRST_QUERY, ...query },
      }),
    /** The snapshots of each node, in order. */
    order: () =>
      panel.overview.tracks.map(({ snapshots }) => snapshots.map(({ moment }) => moment)),
  };
  return panel.reopen({});
}
