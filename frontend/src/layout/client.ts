import { layOut } from "./layout";
import type { Layout, LayoutInput } from "./types";
import LayoutWorker from "./worker?worker&inline";

/** So few boxes take less time to lay out than a frame lasts. */
const SMALL = 300;

/** Runs one layout at a time, off the main thread. A new request cancels the one before. */
export class LayoutClient {
  private worker: Worker | undefined;
  private busy = false;

  request(input: LayoutInput, done: (layout: Layout) => void): void {
    if (this.busy) this.dispose();
    const worker = input.width.length > SMALL ? this.startWorker() : undefined;
    if (!worker) {
      done(layOut(input));
      return;
    }
    this.busy = true;
    worker.onmessage = ({ data }: MessageEvent<Layout>) => {
      this.busy = false;
      done(data);
    };
    // The input is copied, not transferred, so that it is still here if the worker fails to load.
    worker.onerror = () => {
      this.dispose();
      done(layOut(input));
    };
    worker.postMessage(input);
  }

  dispose(): void {
    if (this.worker) this.worker.onmessage = this.worker.onerror = null;
    this.worker?.terminate();
    this.worker = undefined;
    this.busy = false;
  }

  private startWorker(): Worker | undefined {
    try {
      this.worker ??= new LayoutWorker();
    } catch {
      // Some browsers allow no worker in a page that was opened from a file.
    }
    return this.worker;
  }
}
