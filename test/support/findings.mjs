import { analyzed, lines } from './core.mjs';

/** Fields for `line`: translated to a backend, an unanswered handshake, a mid-stream pickup. */
export const BACKEND = '10.0.0.5:6443';
export const TRANSLATED = { server: BACKEND };
export const WAITING = { state: 'SYN_SENT', unreplied: true, timeout: 100 };
/** An unanswered handshake that is sent to this backend, so that its answer must pass the node. */
export const waitingFor = (server) => ({
  ...WAITING,
  dialled: server.replace(/^\d+/, '100'),
  server,
});
export const PICKED_UP = { unreplied: true, timeout: 298 };

export const clientAt = (index) => `10.1.${index >> 8}.${index & 255}:${20000 + (index % 40000)}`;

/** Like entries, each of another client. Batches with different `first` share no client. */
export function many(count, fields = {}, first = 0) {
  return lines(count, (index) => ({ client: clientAt(first + index), ...fields }));
}

/** The findings of one code in a dump. */
export function found(code, dump, options) {
  return analyzed(dump, options).findings.filter((finding) => finding.code === code);
}

export const warningsIn = ({ findings }) => findings.filter(({ severity }) => severity !== 'info');

/** Fields for `line`: data that has been unacknowledged for 11 s, and a connection closed long ago. */
export const STALLED = { timeout: 288 };
export const CLOSED_LONG_AGO = { state: 'TIME_WAIT', timeout: 40 };

/** Working connections to another server, which show the table's limit. */
export const BYSTANDERS = many(5, { dialled: '10.0.9.9:443' }, 900);

/** A node's dump, taken `seconds` after ten o'clock. */
export function capture(host, rows, seconds = 0) {
  const time = new Date(Date.parse('2026-03-04T10:00:00Z') + seconds * 1000).toISOString();
  return `# conntrack-lens capture format=1 time=${time} host=${host}\n${rows}`;
}
