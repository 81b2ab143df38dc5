import { addTo } from '../../base/lists';
import type { Location } from '../../base/problem';
import type { Family } from '../network/prefix';

/** The kernel's names, whichever way the tool spelled them. `UNCONNECTED` is a bound UDP socket. */
export type SocketState =
  | 'ESTABLISHED'
  | 'SYN_SENT'
  | 'SYN_RECV'
  | 'FIN_WAIT1'
  | 'FIN_WAIT2'
  | 'TIME_WAIT'
  | 'CLOSE_WAIT'
  | 'LAST_ACK'
  | 'CLOSING'
  | 'LISTEN'
  | 'UNCONNECTED';

export interface SocketEnd {
  /** Undefined for a wildcard. An IPv4-mapped address is given as IPv4, as conntrack has it. */
  address?: string;
  port?: number;
}

export interface Socket {
  protocol: number;
  /** Undefined if `ss` was asked for one state, and the command is not there to say which. */
  state?: SocketState;
  local: SocketEnd;
  peer: SocketEnd;
  /** The one family that a wildcard address is of. Undefined if it may take both. */
  family?: Family;
  /** The interface that it is bound to. */
  device?: string;
  /** Bytes that the program has not read. Of a listener: connections that it has not accepted. */
  receiveQueue: number;
  /** Bytes that the peer has not acknowledged. */
  sendQueue: number;
  /** How many connections may wait at a listener. Only `ss` prints it. */
  backlog?: number;
  /** How often the oldest unacknowledged packet was sent again, with `-o` or `-i`. */
  retries?: number;
  /** With `-i`: the segment size in use, and the path's MTU as the sender knows it. */
  mss?: number;
  pathMtu?: number;
  /** With `-i`: how long ago the peer last acknowledged anything. */
  lastAckMs?: number;
  process?: { name: string; pid: number };
  /** The running timer, with `-o`: `on` (retransmission), `keepalive`, `timewait`, `persist`. */
  timer?: string;
  location: Location;
}

/** One run of `ss` or `netstat`. */
export interface SocketList {
  sockets: Socket[];
  /** The protocols of which it leaves out no socket that it was asked for. */
  wholeFor: number[];
  /** It was asked for listeners. Undefined if nothing shows whether it was. */
  hasListeners?: boolean;
}

const keyOf = (protocol: number, local: SocketEnd, peer: SocketEnd): string =>
  `${protocol} ${local.address} ${local.port} ${peer.address} ${peer.port}`;

const isListener = ({ state, peer }: Socket): boolean =>
  state === 'LISTEN' || (state === 'UNCONNECTED' && peer.port === undefined);

/** A node's sockets. A listing may have been filtered, so a socket that it lacks proves little. */
export class Sockets {
  readonly list: readonly Socket[];
  private readonly byEnds = new Map<string, Socket>();
  private readonly listeners = new Map<string, Socket[]>();
  private halfOpen?: Socket[];
  private readonly halfOpenCounts = new Map<SocketEnd, number>();

  constructor(private readonly lists: readonly SocketList[]) {
    for (const { sockets } of lists) {
      const own = new Map<string, Socket[]>();
      for (const socket of sockets) {
        this.byEnds.set(keyOf(socket.protocol, socket.local, socket.peer), socket);
        if (isListener(socket)) addTo(own, `${socket.protocol} ${socket.local.port}`, socket);
      }
      for (const [key, listeners] of own) this.listeners.set(key, listeners);
    }
    this.list = [...this.byEnds.values()];
  }

  /** Those that listen on a port, at any address. */
  listenersOn(protocol: number, port: number): readonly Socket[] {
    return this.listeners.get(`${protocol} ${port}`) ?? [];
  }

  /** How many handshakes a listener has answered, and waits to see completed. */
  halfOpenAt({ local }: Socket): number {
    this.halfOpen ??= this.list.filter(({ state }) => state === 'SYN_RECV');
    const isOwn = (end: SocketEnd): boolean =>
      end.port === local.port && (local.address ?? end.address) === end.address;
    const count =
      this.halfOpenCounts.get(local) ??
      this.halfOpen.filter((socket) => isOwn(socket.local)).length;
    this.halfOpenCounts.set(local, count);
    return count;
  }

  /** Whether every listener of a protocol is listed. Undefined if there may just be none. */
  listsListeners(protocol: number): boolean | undefined {
    const whole = this.lists.filter(({ wholeFor }) => wholeFor.includes(protocol));
    if (whole.some(({ hasListeners }) => hasListeners)) return true;
    return whole.some(({ hasListeners }) => hasListeners === undefined) ? undefined : false;
  }

  /** The socket of one connection, as its owner sees it. */
  find(protocol: number, local: SocketEnd, peer: SocketEnd): Socket | undefined {
    return this.byEnds.get(keyOf(protocol, local, peer));
  }
}
