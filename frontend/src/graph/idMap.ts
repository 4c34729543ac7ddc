/** A table by node id. Ids are small numbers, so an array is far quicker and smaller than a Map. */
export class IdMap<T extends { readonly id: number }> {
  /** In the order of adding. */
  readonly all: T[] = [];
  private readonly slots: (T | undefined)[] = [];

  get(id: number): T | undefined {
    return this.slots[id];
  }

  add(item: T): void {
    this.slots[item.id] = item;
    this.all.push(item);
  }
}
