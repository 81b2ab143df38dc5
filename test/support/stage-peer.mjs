// Runs inside a staged host, and holds its sockets. It ends with the test that started it.
import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';

const LONGEST_LIFE_MS = 120_000;
/** A busy client asks this often, so that it has data in flight most of the time. */
const BUSY_MS = 20;

const sockets = [];
const ignore = () => undefined;
const udpSocket = (address) => dgram.createSocket(net.isIPv6(address) ? 'udp6' : 'udp4');

async function listenTcp({ address, port, silent, closes, delayMs }) {
  const server = net.createServer((socket) => {
    socket.on('error', ignore);
    const answer = (data) => silent || socket.write(data);
    socket.on('data', (data) => (delayMs ? setTimeout(answer, delayMs, data) : answer(data)));
    if (closes) socket.end();
  });
  await once(server.listen(port, address), 'listening');
}

async function listenUdp({ address = '0.0.0.0', port, silent }) {
  const server = udpSocket(address);
  server.on('message', (data, from) => silent || server.send(data, from.port, from.address));
  await once(server.bind(port, address), 'listening');
}

async function openTcp({ address, port, sourceAddress, sourcePort, bytes = 1 }) {
  const socket = net.connect({
    host: address,
    port,
    localAddress: sourceAddress,
    localPort: sourcePort,
    allowHalfOpen: true,
  });
  socket.on('error', ignore).resume();
  await once(socket, 'connectionAttempt');
  return {
    socket,
    answer: 'data',
    send: () => socket.write('?'.repeat(bytes)),
    close: () => socket.destroy(),
  };
}

async function openUdp({ address, port, sourceAddress, sourcePort }) {
  const socket = udpSocket(address).on('error', ignore);
  await once(socket.bind({ address: sourceAddress, port: sourcePort }), 'listening');
  socket.connect(port, address);
  await once(socket, 'connect');
  return { socket, answer: 'message', send: () => socket.send('?'), close: () => socket.close() };
}

async function isAnswered({ socket, answer, send }, patienceMs) {
  const answered = once(socket, answer, { signal: AbortSignal.timeout(patienceMs) });
  send();
  return answered.then(Boolean, () => false);
}

const ACTIONS = {
  listen: (options) => (options.protocol === 'udp' ? listenUdp(options) : listenTcp(options)),
  async open(options) {
    const opened = await (options.protocol === 'udp' ? openUdp(options) : openTcp(options));
    return { id: sockets.push(opened) - 1, sourcePort: opened.socket.address().port };
  },
  ask: ({ ids, patienceMs }) => Promise.all(ids.map((id) => isAnswered(sockets[id], patienceMs))),
  keepBusy({ ids }) {
    for (const id of ids) setInterval(sockets[id].send, BUSY_MS);
  },
  close: ({ ids }) => ids.forEach((id) => sockets[id].close()),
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
