// A few Services' endpoints, to none of which any entry goes: all that is left to go by is the port.
import { addTo } from '../../../base/lists';
import { namePart } from '../../../base/sentence';
import { backendAt, dialledAt } from '../../../connections/ends';
import { endpointEvidence } from '../../../connections/services';
import type { SnapshotSubject } from '../../../connections/subject';
import { familyOf } from '../../../context/network/prefix';
import type { Groups } from '../../../table/groups';
import { endpointsAt } from './by-services';
import { NOT_WHOLE, type ClaimSource } from './claim';

/** It takes a port for a Service's only where one dialled address and one Service have that port. */
export function byPort({ snapshot, table }: SnapshotSubject, backends: Groups): ClaimSource {
  const { names } = snapshot.context;
  const rowsByPort = new Map<unknown, number[]>();
  for (const row of backends.first) addTo(rowsByPort, backendAt(table, row).port, row);
  const servicesByPort = new Map<unknown, string[]>();
  for (const { service, ports } of names.backendLists.flatMap((list) => list.backends)) {
    for (const { port } of ports) addTo(servicesByPort, port, service);
  }

  const serviceByPort = new Map<unknown, string>();
  for (const [port, services] of servicesByPort) {
    const rows = rowsByPort.get(port) ?? [];
    const dialled = new Set(rows.map((row) => table.original.dst[row]));
    const isReached = rows.some((row) => endpointsAt(names, backendAt(table, row)).length > 0);
    const isSole = dialled.size === 1 && new Set(services).size === 1;
    if (isSole && !isReached && !names.service(services[0])) serviceByPort.set(port, services[0]);
  }

  return (row) => {
    const { protocol, address, port } = backendAt(table, row);
    const service = serviceByPort.get(port);
    const isNamed = names.all.get(dialledAt(table, row).address)?.kind === 'service';
    if (service === undefined || isNamed || names.holderOf(address)) return undefined;
    const endpoints = names.backendsOf(service, familyOf(address));
    const hasProtocol = endpoints?.list.some(({ ports }) =>
      ports.some((own) => own.port === port && (own.protocol ?? protocol) === protocol),
    );
    if (!endpoints || !hasProtocol) return undefined;
    return {
      ground: 'endpoints',
      certainty: endpoints.abridged ? 'doubtful' : 'likely',
      clause: [
        'which is not among the endpoints of ',
        namePart(service),
        ', the only listed Service with that port',
        endpoints.abridged ? NOT_WHOLE : '',
      ],
      evidence: endpointEvidence(endpoints),
    };
  };
}
