/** An agent as others know it. */
export interface Peer {
  /** Its public key's id. It lives in the data folder, so a wiped disk is a new peer. */
  readonly id: string;
  /** The `name` setting. */
  readonly name: string;
  /** `host:port` at which other agents can dial it. */
  readonly address: string;
}
