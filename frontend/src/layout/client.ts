import { layOut } from "./layout";
import type { Layout, LayoutInput } from "./types";
import LayoutWorker from "./worker?worker&inline";

/** So few boxes take less time to lay out than a frame lasts. */
const SMALL = 300;

/** Started with the page, so that the first layout need not wait for it to load. */
let spare = startWorker();

function startWorker(): Worker | undefined {
  try {
    const worker = new LayoutWorker();
    worker.onerror = () => {
      spare = undefined;
    };
    return worker;
  } catch {
    // Some browsers allow no worker in a page that was opened from a file.
    return undefined;
  }
}

function takeWorker(): Worker | undefined {
  const worker = spare ?? startWorker();
  spare = undefined;
  return worker;
}

/** Runs one layout at a time, off the main thread. A new request cancels the one before. */
export class LayoutClient {
  private worker: Worker | undefined;
  private busy = false;

  request(input: LayoutInput, done: (layout: Layout) => void): void {
    if (this.busy) this.dispose();
    if (input.width.length > SMALL) this.worker ??= takeWorker();
    const { worker } = this;
    if (!worker || input.width.length <= SMALL) {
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
}
