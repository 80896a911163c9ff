const REDRAW_MS = 100;
const WIDTH = 30;

/** How much of the input has been read. It draws only on a terminal. */
export class ProgressBar {
  private done = 0;
  private drawnAt = 0;
  private readonly began = Date.now();

  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly totalBytes: number | null,
  ) {}

  advance(bytes: number): void {
    this.done += bytes;
    if (!this.stream.isTTY || Date.now() - this.drawnAt < REDRAW_MS) return;
    this.drawnAt = Date.now();
    const megabytes = (count: number): string => (count / 1e6).toFixed(1);
    const elapsed = `${Math.round((this.drawnAt - this.began) / 1000)}s`;
    if (this.totalBytes === null) {
      this.draw(`Reading ${megabytes(this.done)} MB  ${elapsed}`);
      return;
    }
    const share = Math.min(1, this.done / (this.totalBytes || 1));
    const bar = '█'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '░');
    this.draw(
      `${bar} ${Math.floor(share * 100)}%  ${megabytes(this.done)}/${megabytes(this.totalBytes)} MB  ${elapsed}`,
    );
  }

  clear(): void {
    if (this.drawnAt > 0) this.draw('');
  }

  private draw(text: string): void {
    this.stream.write(`\r${text}\x1b[K`);
  }
}
