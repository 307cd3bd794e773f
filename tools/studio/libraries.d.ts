// The vendored libraries come without their types.
declare module '*.min.js';
declare module '*.esm.js';
declare module '*/array.js';
