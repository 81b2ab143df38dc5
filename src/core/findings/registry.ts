import { aclBlocked } from './checks/acl-blocked';
import { asymmetricRoute } from './checks/asymmetric-route/asymmetric-route';
import { entryLost } from './checks/entry-lost';
import { failover } from './checks/failover/failover';
import { flush } from './checks/flush/flush';
import { hairpin } from './checks/hairpin';
import { helperMissing } from './checks/helper-missing';
import { idleTimeout } from './checks/idle-timeout/idle-timeout';
import { insertFailed } from './checks/insert-failed';
import { invalidResets } from './checks/invalid-resets';
import { leak } from './checks/leak/leak';
import { lostInPath, notAccepted } from './checks/lost-in-path';
import { midstreamPickup } from './checks/midstream-pickup';
import { natMissing } from './checks/nat-missing/nat-missing';
import { portClash } from './checks/port-clash';
import { refused } from './checks/refused';
import { rulesBehind } from './checks/rules-behind/rules-behind';
import { noReply, stalled } from './checks/silence/silence';
import { snatExhaustion } from './checks/snat-exhaustion';
import { staleBackend } from './checks/stale-backend/stale-backend';
import { staleSnat } from './checks/stale-snat';
import { strayReply } from './checks/stray-reply';
import { syncMismatch } from './checks/sync-mismatch';
import { tableFull } from './checks/table-full/table-full';
import { tableHog } from './checks/table-hog';
import { tunnelTracked } from './checks/tunnel-tracked';
import { zoneLimit } from './checks/zone-limit';
import { zoneMismatch } from './checks/zone-mismatch';
import type { Check } from './finding';

/** Every finding. Of two that are equally grave and large, the earlier here is listed first. */
export const CHECKS: readonly Check[] = [
  failover,
  flush,
  idleTimeout,
  entryLost,
  midstreamPickup,
  natMissing,
  rulesBehind,
  staleBackend,
  staleSnat,
  aclBlocked,
  zoneLimit,
  hairpin,
  zoneMismatch,
  strayReply,
  snatExhaustion,
  asymmetricRoute,
  helperMissing,
  invalidResets,
  notAccepted,
  lostInPath,
  refused,
  noReply,
  stalled,
  syncMismatch,
  tableFull,
  insertFailed,
  leak,
  tunnelTracked,
  tableHog,
  portClash,
];
