// The memory that the WebAssembly in assembly/ shares with this folder. Both sides import this.

/** The longest literal, of a shape or of a prefix. */
export const LONGEST_SHAPE = 1024;
export const WORD = 8;

/** What a reader returns in place of the offset at which a value ends. */
export const NO_MATCH = -1;

// What follows a step's literal text.
export const END = 0;
export const NUMBER = 1;
export const ADDRESS = 2;
/** A time, or OVS's labels. */
export const TEXT = 3;

// A step, as offsets from its address. An address of 0 is no step.
export const STEP_NEXT = 0;
export const STEP_ALTERNATIVE = 4;
export const STEP_SLOT = 8;
export const STEP_LENGTH = 12;
/** The column that the value goes to. For `END`, the list of constants. */
export const STEP_CELLS = 16;
/** Tells the host which step asks it for a text. */
export const STEP_ID = 20;
export const STEP_MOST = 24;
/** Each word of the literal, followed by its mask. There are at least two. */
export const STEP_LITERAL = 32;

// A constant. One with no column ends the list.
export const CONSTANT_CELLS = 0;
export const CONSTANT_VALUE = 8;
export const CONSTANT_SIZE = 16;

/** Rows are read in batches, whose columns stay in the processor's cache. */
export const BATCH = 1024;
export const MOST_COLUMNS = 32;
export const INT_COLUMN_SIZE = 4 * BATCH;
export const EXTRA_COLUMN_SIZE = 8 * BATCH;

// The regions. The text starts at 0, so that an offset in a block is its address.
export const TEXT_ROOM = 1 << 20;
/** After room to compare a whole prefix and a whole literal past the end of a block. */
export const INTS = TEXT_ROOM + 4 * LONGEST_SHAPE;
/** The first column holds the numbers of the lines. */
export const LINES = INTS;
export const EXTRAS = INTS + MOST_COLUMNS * INT_COLUMN_SIZE;
export const PREFIXES = EXTRAS + MOST_COLUMNS * EXTRA_COLUMN_SIZE;
export const PREFIX_SIZE = STEP_LITERAL + 2 * LONGEST_SHAPE;
/** Line numbers grow longer and diffs alternate their marks, but few layouts are in use at once. */
export const MOST_PREFIXES = 8;
/** The latest addresses that were not IPv4, each with its code. */
export const RECENT = PREFIXES + MOST_PREFIXES * PREFIX_SIZE;
export const RECENT_BITS = 14;
export const RECENT_SIZE = 64;
export const STEPS = RECENT + (RECENT_SIZE << RECENT_BITS);
export const MEMORY_SIZE = 4 << 20;
