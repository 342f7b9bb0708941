/** From the raw arguments, since a failure may come before they are parsed. */
export function wantsJson(): boolean {
  return process.argv.includes('--json');
}

/** On standard error even as JSON, so that a script never takes it for an answer. */
export function printError(message: string, prefix = 'wattmesh'): void {
  console.error(wantsJson() ? JSON.stringify({ error: message }) : `${prefix}: ${message}`);
}
