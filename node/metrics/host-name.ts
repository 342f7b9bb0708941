// A fleet shares one file, so a query says `$host` where it means the agent's own name.

export const HOST_MARK = /\$host\b|\$\{host\}/g;

export function fillHost(text: string, host: string): string {
  return text.replace(HOST_MARK, () => host);
}

/** A pattern that matches just `text`, in JavaScript and in RE2. */
export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
