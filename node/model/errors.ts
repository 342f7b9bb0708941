/** A fault that the operator can mend. The command line prints it without a stack trace. */
export class UserError extends Error {
  override name = 'UserError';
  /** The message without its remedy. */
  readonly fault: string;
  readonly remedy: string | undefined;

  /** `remedy` is left out only where `cause` already holds one. */
  constructor(cause: string, remedy?: string) {
    super(remedy === undefined ? cause : `${cause}. ${remedy}.`);
    this.fault = cause;
    this.remedy = remedy;
  }
}

/** A setting that is well formed but does not work here, such as a taken port. The command line adds the file's name. */
export class SettingError extends UserError {
  override name = 'SettingError';
  readonly key: string;

  constructor(key: string, cause: string, remedy: string) {
    super(`${key}: ${cause}`, remedy);
    this.key = key;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** What went wrong, where a library such as `level` wraps that in an error that says only which call failed. */
export function causeOf(error: unknown): unknown {
  return error instanceof Error ? (error.cause ?? error) : error;
}
