// A connection that has lost its entry goes on if the node picks it up again, with the same NAT.
import type { Context } from '../context/context';
import type { Table } from '../table/table';

/** The node makes an entry only for a SYN, so no open connection gets a new one. */
export const refusesPickups = ({ counters }: Context): boolean =>
  counters?.sysctl('tcp_loose')?.value === 0;

/** SNAT keeps a client's port where it can. One that it drew at random is not drawn again. */
export const hasDrawnPort = ({ original, reply }: Table, row: number): boolean =>
  reply.dport[row] !== original.sport[row];
