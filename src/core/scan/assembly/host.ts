// What rows.ts asks of JavaScript: values that need the table's texts, or a calendar.

/** The code of the address between these offsets, or `NO_MATCH`. */
export declare function codeOfAddress(from: usize, end: usize): i32;

/** Puts a step's value in its column. Returns where the value ends, or `NO_MATCH`. */
export declare function readText(from: usize, stepId: i32, row: i32): i32;
