// Holds one end of named connections, inside a staged host. It ends with the test that started it.
import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';
import { createInterface } from 'node:readline';

const LONGEST_LIFE_MS = 120_000;

/** By name: `send`, `close`, and the lines that it is `awaiting`. */
const ends = new Map();
const reset = new Set();
const ignore = () => undefined;
const udpSocket = (address) => dgram.createSocket(net.isIPv6(address) ? 'udp6' : 'udp4');
let asked = 0;

function serveTcp(socket) {
  let name;
  socket.on('error', () => reset.add(name));
  const lines = createInterface(socket).on('error', ignore);
  lines.on('line', (line) => {
    name ??= line;
    ends.set(name, { send: (text) => socket.write(`${text}\n`) });
    socket.write(`${line}\n`);
  });
}

/** Like DTLS, it answers only the address and port that began a session with this backend. */
async function serveUdp(address, port) {
  const server = udpSocket(address);
  const sessions = new Set();
  server.on('message', (data, from) => {
    const send = (text) => server.send(text, from.port, from.address);
    const peer = `${from.address} ${from.port}`;
    if (!String(data).startsWith('?')) {
      sessions.add(peer);
      ends.set(String(data), { send });
    }
    if (sessions.has(peer)) send(data);
  });
  await once(server.bind(port, address), 'listening');
}

function dialTcp({ name, address, port, sourcePort }, awaiting) {
  const socket = net.connect({ host: address, port, localPort: sourcePort });
  socket.on('error', () => {
    reset.add(name);
    for (const settle of awaiting.values()) settle(false);
  });
  const lines = createInterface(socket).on('error', ignore);
  lines.on('line', (line) => awaiting.get(line)?.(true));
  return { send: (text) => socket.write(`${text}\n`), close: () => socket.resetAndDestroy() };
}

async function dialUdp({ address, port, sourcePort }, awaiting) {
  const socket = udpSocket(address).on('error', ignore);
  await once(socket.bind(sourcePort), 'listening');
  socket.connect(port, address);
  await once(socket, 'connect');
  socket.on('message', (data) => awaiting.get(String(data))?.(true));
  return { send: (text) => socket.send(text, ignore), close: () => socket.close(), repeats: true };
}

function isEchoed(name, text, patienceMs) {
  const { send, awaiting, repeats } = ends.get(name);
  if (reset.has(name)) return false;
  const again = repeats && setInterval(send, 500, text);
  return new Promise((settle) => {
    awaiting.set(text, settle);
    setTimeout(settle, patienceMs, false);
    send(text);
  }).finally(() => clearInterval(again));
}

const ACTIONS = {
  async listen({ addresses, port }) {
    await once(net.createServer(serveTcp).listen(port), 'listening');
    for (const address of addresses) await serveUdp(address, port);
  },
  async open(connections) {
    for (const connection of connections) {
      const { name, protocol } = connection;
      const awaiting = new Map();
      const end = await (protocol === 'udp' ? dialUdp : dialTcp)(connection, awaiting);
      ends.set(name, { ...end, awaiting });
      if (!(await isEchoed(name, name, 10_000))) throw new Error(`${name} got no answer`);
    }
  },
  speak: (names) => names.forEach((name) => ends.get(name).send('?')),
  /** Those that get no echo. TCP sends more than a window that has lost its scale would allow. */
  async failing({ names, patienceMs }) {
    const textFor = (name) => `?${asked++}`.padEnd(ends.get(name).repeats ? 0 : 30_000, '.');
    const echoed = await Promise.all(
      names.map((each) => isEchoed(each, textFor(each), patienceMs)),
    );
    return names.filter((_, at) => !echoed[at]);
  },
  reset: () => [...reset],
  close: (names) => names.forEach((name) => ends.get(name).close()),
};

process.on('message', async ({ call, action, options }) => {
  try {
    process.send({ call, result: await ACTIONS[action](options) });
  } catch (error) {
    process.send({ call, error: error.message });
  }
});
process.on('disconnect', () => process.exit());
setTimeout(() => process.exit(), LONGEST_LIFE_MS);
