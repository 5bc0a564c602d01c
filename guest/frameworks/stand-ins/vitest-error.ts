// `expect.soft` would make a plain copy of its error, for Vitest to send between processes. A copy has no stack here.

export const processError = (error: unknown): unknown => error;
