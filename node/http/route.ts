export interface Request {
  /** The values of the path's `:name` parts, decoded. */
  readonly params: Readonly<Record<string, string>>;
  readonly query: URLSearchParams;
  /** The parsed JSON, or undefined for an empty body. */
  readonly body: unknown;
  /** Aborts when the client leaves or the request's time is up. */
  readonly signal: AbortSignal;
}

export type Reply = ({ readonly json: unknown } | { readonly text: string; readonly contentType: string }) & {
  /** 200 unless given. */
  readonly status?: number;
  /** Names in lower case. They outrank the server's own. */
  readonly headers?: Readonly<Record<string, string>>;
};

/** The server lets no POST through without the token. */
export interface Route {
  readonly method: 'GET' | 'POST';
  /** Such as `/v1/members/:name/remove`. */
  readonly path: string;
  /** One sentence for the reference. */
  readonly summary: string;
  /** A second token that this route alone accepts. */
  readonly token?: string;
  handle(request: Request): Reply | Promise<Reply>;
}

/** Becomes `{error}` with this status. */
export class HttpError extends Error {
  override name = 'HttpError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}
