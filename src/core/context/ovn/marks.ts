// The bits of an entry's mark, as OVN's include/ovn/logical-fields.h has them. Only its own zones do.

/** An ACL now drops the connection. */
export const BLOCKED = 1;
/** It has passed a load balancer. */
export const NATTED = 2;
/** No flag of OVN's lies here. */
export const UNUSED_BITS = 0xff00;

/** From here up lie the zones of OVN-Kubernetes' external bridge, and Antrea's. Their marks are their own. */
export const FIRST_FOREIGN_ZONE = 64000;

/** OVN gives out such a zone. Zone 0 it can only share with the host. */
export const mayBeOvnZone = (zone: number): boolean => zone > 0 && zone < FIRST_FOREIGN_ZONE;
