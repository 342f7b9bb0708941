/** Runs reloads one at a time. Requests that cannot be served yet, however many, lead to one more reload. */
export class Reloads {
  #reload: (() => Promise<void>) | null = null;
  #asked = false;
  #running = false;

  ask(): void {
    this.#asked = true;
    void this.#drain();
  }

  /** Called once the agent has started, and with null when it begins to stop. */
  serve(reload: (() => Promise<void>) | null): void {
    this.#reload = reload;
    void this.#drain();
  }

  /** A fault is not caught: half-applied settings end the agent, and the guardian puts the limits back. */
  async #drain(): Promise<void> {
    if (this.#running) return;
    this.#running = true;
    while (this.#asked && this.#reload) {
      this.#asked = false;
      await this.#reload();
    }
    this.#running = false;
  }
}
