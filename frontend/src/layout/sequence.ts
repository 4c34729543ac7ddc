/** A list with cheap insertion anywhere, whose members compare by `key` (Dietz and Sleator). */
export class Sequence {
  /** NaN for a number that is not in the list. */
  readonly key: Float64Array;
  private readonly next: Int32Array;
  private readonly previous: Int32Array;
  /** Stands before the first member and after the last. */
  readonly end: number;

  constructor(capacity: number) {
    this.end = capacity;
    this.key = new Float64Array(capacity + 1).fill(Number.NaN);
    this.key[capacity] = 0;
    this.next = new Int32Array(capacity + 1).fill(capacity);
    this.previous = this.next.slice();
  }

  has(member: number): boolean {
    return !Number.isNaN(this.key[member]);
  }

  insertBefore(member: number, other: number): void {
    this.insertAfter(member, this.previous[other]);
  }

  insertAfter(member: number, other: number): void {
    const { key, next, previous } = this;
    next[member] = next[other];
    previous[member] = other;
    previous[next[other]] = member;
    next[other] = member;

    // Spread out the shortest run of followers that has enough room.
    let count = 1;
    let stop = next[member];
    for (; stop !== this.end && key[stop] - key[other] <= count * count; count++) stop = next[stop];
    const stride = stop === this.end ? 2 ** 24 : (key[stop] - key[other]) / (count + 1);
    for (let each = member; each !== stop; each = next[each]) {
      key[each] = key[previous[each]] + stride;
    }
  }

  remove(member: number): void {
    this.next[this.previous[member]] = this.next[member];
    this.previous[this.next[member]] = this.previous[member];
    this.key[member] = Number.NaN;
  }

  toArray(): number[] {
    const members = [];
    for (let each = this.next[this.end]; each !== this.end; each = this.next[each]) {
      members.push(each);
    }
    return members;
  }
}
