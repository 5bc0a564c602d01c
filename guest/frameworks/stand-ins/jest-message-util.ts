// What `toThrow` calls to show where an error came from. The real package reads source files to draw code frames.

export function separateMessageFromStack(text: string): { stack: string } {
  return { stack: text.split("\n").filter((line) => /^\s+at /.test(line)).join("\n") };
}

export function formatStackTrace(stack: string): string {
  return stack && `\n${stack}`;
}

export function formatExecError(error: AggregateError): string {
  return error.errors.map((inner) => `\n    ${String(inner)}`).join("");
}
