import type { Step } from "./records";
import type { TraceSource } from "./source";

const PAGE_SIZE = 1000;
const PAGES_KEPT = 40;

interface Page {
  readonly size: number;
  readonly steps: Promise<readonly Step[]>;
}

/** Steps, fetched in pages. The pages used longest ago make room for new ones. */
export class StepCache {
  private readonly pages = new Map<number, Page>();

  constructor(private readonly source: Pick<TraceSource, "steps">) {}

  /** The steps after `from`, up to and including `to`, of a trace that has `total` so far. */
  async between(from: number, to: number, total: number): Promise<Step[]> {
    if (to <= from) return [];
    const start = from - (from % PAGE_SIZE);
    const pages = [];
    for (let offset = start; offset < to; offset += PAGE_SIZE) {
      pages.push(this.page(offset, Math.min(PAGE_SIZE, total - offset)));
    }
    return (await Promise.all(pages)).flat().slice(from - start, to - start);
  }

  private page(offset: number, size: number): Promise<readonly Step[]> {
    const known = this.pages.get(offset);
    // The last page of a run that is still going may have grown.
    const page = known && known.size >= size ? known : { size, steps: this.fetch(offset, size) };
    this.pages.delete(offset);
    this.pages.set(offset, page);
    if (this.pages.size > PAGES_KEPT) this.pages.delete([...this.pages.keys()][0]);
    return page.steps;
  }

  private async fetch(offset: number, size: number): Promise<readonly Step[]> {
    try {
      const steps = await this.source.steps(offset, size);
      if (steps.length < size) throw new Error(`Step ${offset + steps.length + 1} is missing.`);
      return steps;
    } catch (error) {
      this.pages.delete(offset);
      throw error;
    }
  }
}
