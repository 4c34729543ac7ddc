/** Indices grouped by a small integer key, in two flat arrays. A negative key joins no group. */
export class Groups {
  /** Group `key` is `members[start[key]]` up to `members[start[key + 1]]`. */
  readonly start: Int32Array;
  readonly members: Int32Array;

  constructor(keys: ArrayLike<number>, count: number) {
    const start = new Int32Array(count + 1);
    for (let i = 0; i < keys.length; i++) if (keys[i] >= 0) start[keys[i] + 1]++;
    for (let key = 0; key < count; key++) start[key + 1] += start[key];
    const next = start.slice();
    this.start = start;
    this.members = new Int32Array(start[count]);
    for (let i = 0; i < keys.length; i++) if (keys[i] >= 0) this.members[next[keys[i]]++] = i;
  }

  size(key: number): number {
    return this.start[key + 1] - this.start[key];
  }

  of(key: number): number[] {
    const members = [];
    for (let at = this.start[key]; at < this.start[key + 1]; at++) members.push(this.members[at]);
    return members;
  }
}

export function indices(count: number): number[] {
  const all = [];
  for (let i = 0; i < count; i++) all.push(i);
  return all;
}
