export const MAX_REQUEST_BYTES = 256 * 1024;
export const MAX_STEPS = 100;
export const MAX_DEPTH = 40;
export const MAX_FILE_BYTES = 8 * 1024 * 1024;
/** Keys and values with every alias written out. A string counts once more for each 64 characters. */
export const MAX_FILE_VALUES = 1_000_000;

export const TOO_DEEP = `the input is nested more than ${MAX_DEPTH} levels deep`;
