/** How this agent's last reload of its settings went. */
export interface ReloadAnswer {
  /** In ISO 8601. */
  readonly at: string;
  /** If not, the old settings have stayed whole. */
  readonly ok: boolean;
  /** Why not. The agent's log also has the values that were refused. */
  readonly error: string | null;
  /** The settings that it changed, such as `control.mode`. */
  readonly changed: readonly string[];
  /** Those that differ from the running ones and take effect at the next start. */
  readonly pendingRestart: readonly string[];
}
