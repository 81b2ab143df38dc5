// What a file's first bytes show. The readers of xz and zip are loaded only for such a file.

/** The first four bytes of a stream. Streams start at multiples of four, so no read splits them. */
export const XZ_MAGIC = Buffer.from([0xfd, 0x37, 0x7a, 0x58]);
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const ZIP_MAGIC = Buffer.from('PK\x03\x04', 'latin1');

const startsWith = (start: Uint8Array, magic: Buffer): boolean =>
  magic.equals(start.subarray(0, magic.length));

export const isXz = (start: Uint8Array): boolean => startsWith(start, XZ_MAGIC);
export const isZip = (start: Uint8Array): boolean => startsWith(start, ZIP_MAGIC);
export const isPacking = (start: Uint8Array): boolean =>
  startsWith(start, GZIP_MAGIC) || isXz(start);
