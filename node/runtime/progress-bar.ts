import { canRedraw } from './table.ts';

/** Work that ends sooner shows no bar. */
const FIRST_DRAW_MS = 500;
const REDRAW_MS = 100;
const CELLS = 30;
const ERASE_LINE = '\r\x1b[K';

/** One line on a terminal, and nothing anywhere else. */
export class ProgressBar {
  readonly #stream: NodeJS.WriteStream | null;
  readonly #startedMs = performance.now();
  #nextDrawMs = this.#startedMs + FIRST_DRAW_MS;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = canRedraw(stream) ? stream : null;
  }

  /** `share` runs from 0 to 1. Cheap enough to call in a tight loop. */
  show(label: string, share: number): void {
    if (!this.#stream || performance.now() < this.#nextDrawMs) return;
    this.#nextDrawMs = performance.now() + REDRAW_MS;
    const done = Math.min(1, share);
    const leftSeconds = done > 0 ? (((performance.now() - this.#startedMs) / 1000) * (1 - done)) / done : 0;
    const bar = '█'.repeat(Math.round(done * CELLS)).padEnd(CELLS, '░');
    const line = `${bar} ${(done * 100).toFixed(0).padStart(3)}%  ${label}, ${Math.ceil(leftSeconds)} s left`;
    this.#stream.write(ERASE_LINE + line.slice(0, (this.#stream.columns || 80) - 1));
  }

  clear(): void {
    this.#stream?.write(ERASE_LINE);
  }
}
