// In place of chalk and tinyrainbow, which read the environment as they load. Messages have no colours.

const plain = (text: unknown): string => String(text);

export const bgYellow = plain;
export const bold = plain;
export const dim = plain;
export const gray = plain;
export const green = plain;
export const inverse = plain;
export const red = plain;
export const yellow = plain;

export default { bgYellow, bold, dim, gray, green, inverse, red, yellow };
